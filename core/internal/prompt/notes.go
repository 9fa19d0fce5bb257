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

// labelsKey is where a memory record's metadata has the labels of the run that it comes from.
const labelsKey = "policyLabels"

// Labelled gives a record that carries labels to the runs that recall it.
func Labelled(record wire.MemoryRecord, labels []string) wire.MemoryRecord {
	if len(labels) > 0 {
		record.Metadata = wire.Open(nil).Strings(labelsKey, labels).JSON()
	}
	return record
}

// LabelsOf gives the labels that records carry.
func LabelsOf(records []wire.MemoryRecord) (labels []string) {
	for _, r := range records {
		for key, value := range jsontext.Members(string(r.Metadata)) {
			if key == labelsKey {
				labels = wire.Union(labels, wire.List(new(wire.Reader), key, value, func(r *wire.Reader, text string) string { return r.String(key, text) }))
			}
		}
	}
	return labels
}
