package anthropic

import (
	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/core/media"
	"github.com/libpraxo/libpraxo/internal/provider"
)

func contentBlocks(contents []provider.Content) []string {
	var blocks []string
	for _, content := range contents {
		kind := `{"type":"image",`
		if content.Kind == media.PDF {
			if kind = `{"type":"document",`; content.Name != "" {
				kind += `"title":` + jsontext.Quote(content.Name) + ","
			}
		}
		switch {
		case content.Link != "":
			blocks = append(blocks, kind+`"source":{"type":"url","url":`+jsontext.Quote(content.Link)+"}}")
		case content.Inline():
			kind += `"source":{"type":"base64","media_type":` + jsontext.Quote(content.MimeType) + `,"data":`
			blocks = append(blocks, provider.Inline(kind, content, "}}"))
		case !blank(content.Text):
			blocks = append(blocks, provider.TextBlock(content.Text))
		}
	}
	return blocks
}
