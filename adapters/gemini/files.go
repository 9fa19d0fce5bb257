package gemini

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/core/media"
	"github.com/libpraxo/libpraxo/internal/provider"
)

func carries(file provider.Content) bool {
	if file.Link != "" {
		return !strings.HasPrefix(file.Link, "data:")
	}
	family, format, _ := strings.Cut(file.MimeType, "/")
	return file.Inline() && (file.Kind != media.Unknown || family == "video" || family == "audio" || format == "heic" || format == "heif")
}

// fitInResult reports whether a function's response can hold these files. From Gemini 3 on it takes some types, as data.
func fitInResult(model string, files []provider.Content) bool {
	_, version, _ := strings.Cut(model, "gemini-")
	return len(files) > 0 && version != "" && version[0] >= '3' && version[0] <= '9' && !slices.ContainsFunc(files, func(file provider.Content) bool {
		return !file.Inline() || file.Kind != media.PDF && (file.Kind != media.Image || file.MimeType == "image/gif")
	})
}

func encodeParts(contents []provider.Content) []string {
	parts := make([]string, len(contents))
	for i, content := range contents {
		switch {
		case content.Text != "":
			parts[i] = textPart(content.Text)
		case content.Link != "":
			var file provider.Object
			file.SetText("mimeType", cmp.Or(content.MimeType, linkType(content.Link)))
			file.SetText("fileUri", content.Link)
			parts[i] = `{"fileData":` + file.String() + "}"
		default:
			parts[i] = provider.Inline(`{"inlineData":{"mimeType":`+jsontext.Quote(content.MimeType)+`,"data":`, content, "}}")
		}
	}
	return parts
}

// linkType gives the type of image that a link's extension shows, or "".
func linkType(link string) string {
	file, _, _ := strings.Cut(link, "?")
	switch extension := strings.ToLower(path.Ext(file)); extension {
	case ".jpg":
		return "image/jpeg"
	case ".jpeg", ".png", ".webp", ".gif", ".heic", ".heif":
		return "image/" + extension[1:]
	}
	return ""
}
