package openai

import (
	"github.com/libpraxo/libpraxo/core/media"
	"github.com/libpraxo/libpraxo/internal/provider"
)

func encodeParts(contents []provider.Content) []string {
	parts := make([]string, len(contents))
	for i, content := range contents {
		switch content.Kind {
		case media.Image:
			parts[i] = `{"type":"image_url","image_url":{"url":` + provider.URL(content) + "}}"
		case media.PDF:
			parts[i] = `{"type":"file","file":{"filename":` + provider.PDFName(content) + `,"file_data":` + provider.URL(content) + "}}"
		case media.Audio:
			parts[i] = provider.Inline(`{"type":"input_audio","input_audio":{"format":"`+audioFormat(content)+`","data":`, content, "}}")
		default:
			parts[i] = provider.TextBlock(content.Text)
		}
	}
	return parts
}

func carries(file provider.Content) bool {
	return file.Kind == media.Image || file.Inline() && (file.Kind == media.PDF || file.Kind == media.Audio && audioFormat(file) != "")
}

func audioFormat(file provider.Content) string {
	switch file.MimeType {
	case "audio/wav":
		return "wav"
	case "audio/mpeg":
		return "mp3"
	}
	return ""
}
