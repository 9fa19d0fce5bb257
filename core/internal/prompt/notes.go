package prompt

import (
	"strings"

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

// Repair gives the message that shows a model what is wrong with its structured answer.
func Repair(violations string, schema wire.JSON) *wire.Entry {
	return &wire.Entry{Message: wire.Message{Role: wire.User, Synthetic: true, Content: "That answer does not satisfy the required JSON Schema: " +
		violations + "\nAnswer again, with only JSON that satisfies this schema:\n" + string(schema)}}
}
