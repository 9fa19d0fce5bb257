package openai

import (
	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/internal/provider"
)

// detailJoiner rebuilds OpenRouter's reasoning_details, which carry the signatures of the model behind it.
// A stream gives a detail's text in pieces, and the signature fits only the whole.
type detailJoiner struct {
	turn    *provider.Turn
	details []*detail
	emitted int // how many of them emit has seen
}

type detail struct {
	kind, index provider.Value
	members     provider.Object
	textKey     string // "text" or "summary", or "" for a detail that always comes whole
	text        provider.Text
	signed      bool
}

func (j *detailJoiner) add(pieces provider.Value) {
	for piece := range pieces.Elements() {
		if !piece.IsObject() {
			continue
		}
		d := j.detailOf(piece)
		if d.textKey != "" {
			j.turn.Charge(len(d.text.Add(piece.Get(d.textKey))))
		}
		if signature := piece.Get("signature"); signature.Text() != "" {
			d.members.Set("signature", string(signature))
			d.signed = true
			j.turn.Charge(len(signature))
		}
	}
}

// detailOf gives the last detail if the piece continues it, and else a new one.
func (j *detailJoiner) detailOf(piece provider.Value) *detail {
	kind, index := piece.Get("type"), piece.Get("index")
	if len(j.details) == 0 {
		j.turn.OpenOpaque(j.extra)
	} else if last := j.details[len(j.details)-1]; last.textKey != "" && !last.signed && last.kind == kind && last.index == index {
		return last
	}
	d := &detail{kind: kind, index: index, members: provider.ParseObject(string(piece))}
	switch kind.Text() {
	case "reasoning.text":
		d.textKey = "text"
	case "reasoning.summary":
		d.textKey = "summary"
	}
	j.details = append(j.details, d)
	j.turn.Charge(provider.PartCost + len(piece))
	return d
}

func (j *detailJoiner) extra() string {
	encoded := make([]string, len(j.details))
	for i, d := range j.details {
		if text := d.text.String(); text != "" {
			d.members.Set(d.textKey, jsontext.Quote(text))
		}
		encoded[i] = d.members.String()
	}
	return `{"reasoning_details":` + provider.Array(encoded) + "}"
}

// emit gives the turn the details' text, if the server has no other field for its reasoning.
func (j *detailJoiner) emit() {
	if j.turn.Reasoned() {
		return
	}
	fresh := j.details[j.emitted:]
	j.emitted = len(j.details)
	for _, d := range fresh {
		j.turn.AddReasoning(provider.Value(jsontext.Quote(d.text.String())))
	}
}

// keptDetails gives the details that go back: after redaction, only the signed and the encrypted ones.
func keptDetails(details provider.Value, redacted bool) string {
	if !redacted {
		return string(details)
	}
	var kept []string
	for d := range details.Elements() {
		if d.Get("signature").Text() != "" || d.Get("text")+d.Get("summary") == "" {
			kept = append(kept, string(d))
		}
	}
	if kept == nil {
		return ""
	}
	return provider.Array(kept)
}
