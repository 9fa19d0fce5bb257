package provider

import (
	"cmp"
	"encoding/base64"
	"net/http"
	"strings"

	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/core/wire"
)

// Content is a text or an image. An image has a Link, or else a MimeType and Data in Base64.
type Content struct{ Text, Link, MimeType, Data string }

// URL gives an image's link or data: URL.
func (c Content) URL() string {
	if c.Link != "" {
		return c.Link
	}
	return "data:" + c.MimeType + ";base64," + c.Data
}

// Contents gives a message's texts and images in order, without empty ones. A tool's JSON string is unquoted.
func Contents(message *wire.Message) []Content {
	var contents []Content
	if text := ownText(message); text != "" {
		contents = append(contents, Content{Text: text})
	}
	for _, block := range message.ContentBlocks {
		if block.ImageURL != "" || block.Data != "" {
			contents = append(contents, image(block))
		} else if block.Text != "" {
			contents = append(contents, Content{Text: block.Text})
		}
	}
	return contents
}

func ownText(message *wire.Message) string {
	if message.Role == wire.Tool {
		if result := jsontext.Trim(message.Content); Value(result).IsString() && wellFormed(result) {
			return jsontext.Unquote(result)
		}
	}
	return message.Content
}

// Images gives a message's images alone.
func Images(message *wire.Message) []Content {
	var images []Content
	for _, block := range message.ContentBlocks {
		if block.ImageURL != "" || block.Data != "" {
			images = append(images, image(block))
		}
	}
	return images
}

// PlainText gives a message's texts as one.
func PlainText(message *wire.Message) string {
	texts := make([]string, 0, 1)
	if text := ownText(message); text != "" {
		texts = append(texts, text)
	}
	for _, block := range message.ContentBlocks {
		if block.Text != "" {
			texts = append(texts, block.Text)
		}
	}
	return strings.Join(texts, "\n")
}

// ResultText gives a tool's result for a protocol that has no other way to mark a failure.
func ResultText(message *wire.Message) string {
	text := PlainText(message)
	if message.IsError && !strings.HasPrefix(text, `{"error"`) {
		return "Error: " + text
	}
	return text
}

// ResultJSON gives a tool's result as a JSON value.
func ResultJSON(message *wire.Message) string {
	if text := PlainText(message); text != message.Content || !wellFormed(text) {
		return jsontext.Quote(text)
	}
	return message.Content
}

// Arguments gives a call's arguments, or {} in place of what is no object and would fail the request.
func Arguments(call wire.ToolCall) string {
	if text := jsontext.Trim(string(call.Arguments)); Value(text).IsObject() && wellFormed(text) {
		return text
	}
	return "{}"
}

func image(block wire.ContentBlock) Content {
	content := Content{Link: block.ImageURL, MimeType: block.MimeType, Data: block.Data}
	if rest, ok := strings.CutPrefix(block.ImageURL, "data:"); ok {
		if parameters, data, ok := strings.Cut(rest, ";base64,"); ok {
			mimeType, _, _ := strings.Cut(parameters, ";")
			content = Content{MimeType: cmp.Or(mimeType, block.MimeType), Data: data}
		}
	}
	if content.Link == "" && content.MimeType == "" {
		head, _ := base64.StdEncoding.DecodeString(content.Data[:min(len(content.Data), 32)])
		content.MimeType = http.DetectContentType(head)
	}
	return content
}
