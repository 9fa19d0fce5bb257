package provider

import (
	"cmp"
	"encoding/base64"
	"strings"

	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/core/media"
	"github.com/libpraxo/libpraxo/core/wire"
)

// Content is a text or a file, such as an image. A Request holds only files that its protocol carries.
type Content = media.Content

// URL gives a file's link or data: URL, as a JSON string.
func URL(file Content) string {
	if file.Link != "" {
		return jsontext.Quote(file.Link)
	}
	return withBase64(strings.TrimSuffix(jsontext.Quote("data:"+file.MimeType+";base64,"), `"`), file, `"`)
}

// Inline gives JSON that has an inline file's Base64, as a string, between two texts.
func Inline(before string, file Content, after string) string {
	return withBase64(before+`"`, file, `"`+after)
}

// withBase64 encodes a file straight into its place, since each copy of it may take 85 MiB.
func withBase64(before string, file Content, after string) string {
	if file.Bytes == "" {
		quoted := jsontext.Quote(file.Data) // a caller wrote it, so it may hold anything
		return before + quoted[1:len(quoted)-1] + after
	}
	var text strings.Builder
	text.Grow(len(before) + base64.StdEncoding.EncodedLen(len(file.Bytes)) + len(after))
	text.WriteString(before)
	var plain [3 << 10]byte // whole groups of three, so that only the last part is padded
	var coded [4 << 10]byte
	for rest := file.Bytes; rest != ""; {
		n := copy(plain[:], rest)
		text.Write(base64.StdEncoding.AppendEncode(coded[:0], plain[:n]))
		rest = rest[n:]
	}
	text.WriteString(after)
	return text.String()
}

// PDFName gives a PDF's name as a JSON string, with the extension that OpenAI goes by.
func PDFName(file Content) string {
	return jsontext.Quote(strings.TrimSuffix(cmp.Or(file.Name, "document"), ".pdf") + ".pdf")
}

// TextBlock gives text as a part of a message's content, in the form that chat completions and Messages share.
func TextBlock(text string) string { return `{"type":"text","text":` + jsontext.Quote(text) + "}" }

// Contents gives a message's texts and files in order, without empty ones. A tool's JSON string is unquoted.
func Contents(message *wire.Message) []Content {
	var contents []Content
	if text := ownText(message); text != "" {
		contents = append(contents, Content{Kind: media.Text, Text: text})
	}
	for _, block := range message.ContentBlocks {
		if content := media.Of(block); content.Kind != media.Text || content.Text != "" {
			contents = append(contents, content)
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

// Files gives a message's files alone.
func Files(message *wire.Message) []Content {
	var files []Content
	for _, block := range message.ContentBlocks {
		if content := media.Of(block); content.Kind != media.Text {
			files = append(files, content)
		}
	}
	return files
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
