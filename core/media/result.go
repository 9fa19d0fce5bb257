package media

import (
	"cmp"
	"strings"

	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/core/wire"
)

// Result gives a tool's checked content and its blocks as a history holds them. Text files join the content, where
// hooks read them and the limit on a result cuts them. A result of nothing but files names them.
func Result(content wire.JSON, blocks []wire.ContentBlock) (wire.JSON, []wire.ContentBlock) {
	var texts []string
	var kept []wire.ContentBlock
	for _, block := range Relabel(blocks) {
		switch c := Of(block); {
		case c.Kind == TextFile:
			texts = append(texts, c.Text)
			continue
		case content == "null" && c.Kind != Text:
			texts = append(texts, c.Mention())
		}
		kept = append(kept, block)
	}
	switch {
	case texts == nil:
		return content, kept
	case content[0] == '"':
		texts = append([]string{jsontext.Unquote(jsontext.Trim(string(content)))}, texts...)
	case content != "null":
		return wire.Open(nil).Raw("result", content).Strings("files", texts).JSON(), kept
	}
	return wire.JSON(jsontext.Quote(strings.Join(texts, "\n\n"))), kept
}

// Mention says, where a file itself cannot be, that there is one.
func (c Content) Mention() string { return "[attached: " + c.Title() + "]" }

// Title names a file by what is known of it.
func (c Content) Title() string {
	return strings.TrimPrefix(c.Name+", "+cmp.Or(c.MimeType, "unknown type"), ", ")
}
