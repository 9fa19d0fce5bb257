package responses

import (
	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/core/media"
	"github.com/libpraxo/libpraxo/internal/provider"
)

// content gives text as a string, or as the first of a list of parts if there is more.
func content(text string, more []provider.Content) string {
	if more == nil {
		return jsontext.Quote(text)
	}
	var parts []string
	for _, c := range append([]provider.Content{{Text: text}}, more...) {
		switch {
		case c.Text != "":
			parts = append(parts, `{"type":"input_text","text":`+jsontext.Quote(c.Text)+"}")
		case c.Kind == media.PDF && c.Link != "":
			parts = append(parts, `{"type":"input_file","file_url":`+jsontext.Quote(c.Link)+"}")
		case c.Kind == media.PDF:
			parts = append(parts, `{"type":"input_file","filename":`+provider.PDFName(c)+`,"file_data":`+provider.URL(c)+"}")
		case c.Kind == media.Image:
			parts = append(parts, `{"type":"input_image","detail":"auto","image_url":`+provider.URL(c)+"}")
		}
	}
	return provider.Array(parts)
}
