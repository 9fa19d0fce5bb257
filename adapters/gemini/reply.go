package gemini

import (
	"cmp"
	"strings"

	"github.com/libpraxo/libpraxo/core/wire"
	"github.com/libpraxo/libpraxo/internal/provider"
)

// reader reads a reply or its chunks, which have the same fields.
type reader struct {
	turn *provider.Turn

	// Counts that a later chunk may leave out.
	prompt, toolPrompt, answer, thoughts int64
}

func newReader(turn *provider.Turn) provider.Reader {
	turn.KeepIDs = true
	return &reader{turn: turn}
}

func (r *reader) Whole(reply provider.Value) error { return r.Event(reply) }

func (r *reader) Event(chunk provider.Value) error {
	var err error
	for key, value := range chunk.Members() {
		switch key {
		case "candidates":
			for candidate := range value.Elements() {
				err = cmp.Or(err, r.candidate(candidate))
			}
		case "usageMetadata":
			r.usage(value)
		case "promptFeedback":
			if reason := value.Get("blockReason").Text(); reason != "" {
				err = provider.Refused(strings.TrimSpace("the prompt was blocked: " + reason + " " + value.Get("blockReasonMessage").Text()))
			}
		case "error":
			err = cmp.Or(provider.ErrorField(value), err)
		}
	}
	return err
}

func (r *reader) candidate(candidate provider.Value) error {
	var content provider.Value
	var reason, detail string
	for key, value := range candidate.Members() {
		switch key {
		case "index":
			if value.Int() > 0 {
				return nil
			}
		case "content":
			content = value
		case "finishReason":
			reason = value.Text()
		case "finishMessage":
			detail = " " + value.Text()
		}
	}
	for part := range content.Get("parts").Elements() {
		r.part(part)
	}
	switch reason {
	case "", "FINISH_REASON_UNSPECIFIED":
	case "STOP":
		r.turn.Finish, r.turn.Stopped = wire.FinishStop, true
	case "MAX_TOKENS", "CONTINUATION":
		r.turn.Finish = wire.FinishLength
	case "SAFETY", "RECITATION", "LANGUAGE", "BLOCKLIST", "PROHIBITED_CONTENT", "SPII", "MODEL_ARMOR",
		"IMAGE_SAFETY", "IMAGE_PROHIBITED_CONTENT", "IMAGE_RECITATION", "ESCALATION", "PUP_LIMITED_DISABLED":
		return provider.Refused(reason + detail)
	default: // MALFORMED_FUNCTION_CALL, and whatever else is no natural end
		return provider.Broken("the server ended the turn with " + reason + detail)
	}
	return nil
}

func (r *reader) part(part provider.Value) {
	var text, function provider.Value
	var signed string
	thought := false
	for key, value := range part.Members() {
		switch key {
		case "text":
			text = value
		case "thought":
			thought = value == "true"
		case "functionCall":
			function = value
		case "thoughtSignature":
			signed = `{"thoughtSignature":` + string(value) + "}"
		}
	}
	if thought {
		r.turn.AddReasoning(text)
		text = ""
	}
	switch {
	case function != "":
		r.turn.AddText(text)
		call := r.turn.OpenCall(function.Get("id").Text(), function.Get("name").Text())
		call.Extra = wire.JSON(signed)
		r.turn.Charge(len(signed))
		r.turn.AddArguments(call, function.Get("args"))
	case signed == "":
		r.turn.AddText(text)
	case text != "": // a signed part may not be merged with its neighbours
		r.turn.OpenText(func() string { return signed })
		r.turn.Charge(len(signed))
		r.turn.AddText(text)
		r.turn.CloseText()
	default:
		r.turn.OpenOpaque(func() string { return string(part) })
		r.turn.Charge(len(part))
	}
}

func (r *reader) usage(counts provider.Value) {
	usage := &r.turn.Usage
	for key, value := range counts.Members() {
		switch key {
		case "promptTokenCount":
			r.prompt = value.Int()
		case "toolUsePromptTokenCount":
			r.toolPrompt = value.Int()
		case "candidatesTokenCount":
			r.answer = value.Int()
		case "thoughtsTokenCount":
			r.thoughts = value.Int()
		case "cachedContentTokenCount":
			usage.CachedTokens = value.Int()
		}
	}
	usage.ReasoningTokens = r.thoughts
	usage.InputTokens, usage.OutputTokens = provider.Sum(r.prompt, r.toolPrompt), provider.Sum(r.answer, r.thoughts)
}
