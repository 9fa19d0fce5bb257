package mcp

import (
	"slices"
	"strings"

	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/core/wire"
)

// toolResult translates the checked JSON of a CallToolResult. What it has no better form for stays as it came.
func toolResult(raw string, hide secrets) core.ToolResult {
	var result core.ToolResult
	var items []string
	fields := members(raw)
	if content := fields["content"]; strings.HasPrefix(content, "[") {
		for item := range jsontext.Elements(content) {
			items = append(items, contentItem(item, &result.Blocks))
		}
	} else if present(content) {
		items = append(items, content)
	} else if present(fields["toolResult"]) { // what servers from before 2024-11-05 give
		items = append(items, fields["toolResult"])
	}
	content := combine(items, fields["structuredContent"])
	if result.IsError = fields["isError"] == "true"; result.IsError {
		content = scrubJSON(content, hide)
	}
	result.Content = wire.JSON(content)
	return result
}

// contentItem gives a text as a JSON string. It moves an image to blocks, and gives a note in its place.
func contentItem(item string, blocks *[]wire.ContentBlock) string {
	fields := members(item)
	switch kind := text(fields["type"]); {
	case kind == "text" && isString(fields["text"]):
		return fields["text"]
	case kind == "image" && isString(fields["data"]) && modelsRead(text(fields["mimeType"])):
		*blocks = append(*blocks, wire.ContentBlock{Type: "image", Data: text(fields["data"]), MimeType: text(fields["mimeType"])})
		return `{"type":"image","mimeType":` + fields["mimeType"] + "}"
	}
	return item
}

// modelsRead reports whether providers take this kind of image. Another would fail every later request.
func modelsRead(mimeType string) bool {
	return slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, mimeType)
}

func combine(items []string, structured string) string {
	content := `""`
	if len(items) == 1 {
		content = items[0]
	} else if len(items) > 1 {
		content = "[" + strings.Join(items, ",") + "]"
	}
	switch {
	case !present(structured) || repeats(structured, content):
		return content
	case len(items) == 0:
		return structured
	}
	return `{"content":` + content + `,"structuredContent":` + structured + "}"
}

// repeats reports whether structured content says nothing that a text does not. Servers are told to send it
// as text too, and many wrap a plain text in an object with one key.
func repeats(structured, content string) bool {
	if !isString(content) {
		return false
	}
	if fields := members(structured); len(fields) == 1 {
		for _, value := range fields {
			if value == content && content != `""` {
				return true
			}
		}
	}
	same, err := jsontext.Equal(structured, text(content))
	return same && err == nil
}

// scrubJSON hides secrets in a value. One that held any becomes a string, as hiding may break its syntax.
func scrubJSON(value string, hide secrets) string {
	plain := value
	if isString(value) {
		plain = text(value)
	}
	if scrubbed := hide.scrub(plain); scrubbed != plain {
		return jsontext.Quote(scrubbed)
	}
	return value
}

// members gives the raw members of a checked value, or none if it is no object.
func members(value string) map[string]string {
	fields := map[string]string{}
	if strings.HasPrefix(value, "{") {
		for key, member := range jsontext.Members(value) {
			fields[key] = member
		}
	}
	return fields
}

// text decodes a checked value, or gives "" if it is no string.
func text(value string) string {
	if !isString(value) {
		return ""
	}
	return jsontext.Unquote(value)
}

func isString(value string) bool { return strings.HasPrefix(value, `"`) }

func present(value string) bool { return value != "" && value != "null" }
