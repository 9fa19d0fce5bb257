package prompt

import (
	"strings"

	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/core/wire"
)

// Recall gives the text that shows recalled memory, or "" if there is none.
func Recall(records []wire.MemoryRecord) string {
	if len(records) == 0 {
		return ""
	}
	var text strings.Builder
	text.WriteString("Recalled memory, newest first:")
	for _, r := range records {
		text.WriteString("\n- [" + r.Frame + "] " + r.Content)
	}
	return text.String()
}

// Notes gives a system message for each text that is not empty.
func Notes(texts ...string) (notes []*wire.Entry) {
	for _, text := range texts {
		if text != "" {
			notes = append(notes, &wire.Entry{Message: wire.Message{Role: wire.System, Content: text}})
		}
	}
	return notes
}

// Again gives the message that shows a model why a hook did not take its answer.
func Again(reason string) *wire.Entry {
	return &wire.Entry{Message: wire.Message{Role: wire.User, Synthetic: true, Content: "That answer was not accepted: " + reason + "\nAnswer again."}}
}

// Repair gives the message that shows a model what is wrong with its structured answer.
func Repair(violations string, schema wire.JSON) *wire.Entry {
	return &wire.Entry{Message: wire.Message{Role: wire.User, Synthetic: true, Content: "That answer does not satisfy the required JSON Schema: " +
		violations + "\nAnswer again, with only JSON that satisfies this schema:\n" + string(schema)}}
}

// Origin is what a memory record carries, in its metadata, to the runs that recall it.
type Origin struct {
	Labels []string      `json:"policyLabels"`
	Hidden []wire.Hidden `json:"policyHidden"` // the values behind its markers
}

// WithOrigin gives a record that carries an origin.
func WithOrigin(record wire.MemoryRecord, origin Origin) wire.MemoryRecord {
	if len(origin.Labels)+len(origin.Hidden) > 0 {
		record.Metadata = wire.Items(wire.Open(nil).Strings("policyLabels", origin.Labels), "policyHidden", origin.Hidden, wire.Hidden.AppendJSON).JSON()
	}
	return record
}

// OriginOf gives what records carry. One that a host has put there has metadata of its own, and carries nothing.
func OriginOf(records []wire.MemoryRecord) (all Origin) {
	for _, r := range records {
		var one Origin
		if r.Metadata != "" {
			new(wire.Reader).Decode("metadata", jsontext.Trim(string(r.Metadata)), &one)
		}
		all.Labels, all.Hidden = wire.Union(all.Labels, one.Labels), append(all.Hidden, one.Hidden...)
	}
	return all
}
