package mcp

import (
	"maps"
	"slices"
	"strings"

	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/core/wire"
	"github.com/libpraxo/libpraxo/internal/secret"
)

// toolResult translates the checked JSON of a CallToolResult. What it has no better form for stays as it came.
func toolResult(raw string, secrets *secret.Scrubber) core.ToolResult {
	var items []string
	found := files{taken: map[string]bool{}}
	fields := members(raw)
	if content := fields["content"]; strings.HasPrefix(content, "[") {
		for item := range jsontext.Elements(content) {
			items = append(items, contentItem(item, &found))
		}
	} else if present(content) {
		items = append(items, found.fromItem(content))
	} else if present(fields["toolResult"]) { // what servers from before 2024-11-05 give
		items = append(items, found.fromValue(fields["toolResult"]))
	}
	structured := found.fromValue(fields["structuredContent"])
	if structured != fields["structuredContent"] {
		// A text that repeats it would bring its files back. Only a long one can, so few are compared.
		items = slices.DeleteFunc(items, func(item string) bool {
			return len(item) > len(fields["structuredContent"])/2 && repeats(fields["structuredContent"], item)
		})
	}
	content, isError := combine(items, structured), fields["isError"] == "true"
	if isError {
		content = scrubJSON(content, secrets)
	}
	return core.ToolResult{Content: wire.JSON(content), Blocks: found.blocks, IsError: isError}
}

// contentItem gives a text as a JSON string, and any other item without its file.
func contentItem(item string, found *files) string {
	if fields := members(item); jsontext.Unquote(fields["type"]) == "text" && isString(fields["text"]) {
		return fields["text"]
	}
	return found.fromItem(item)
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
	case wraps(structured, items):
		return members(structured)["result"]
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
	return spells(content, structured)
}

// wraps reports whether structured content is {"result": VALUE}, and the items are that value or its elements as texts.
// That is how the Python SDK sends a list, a number or a boolean.
func wraps(structured string, items []string) bool {
	fields := members(structured)
	value := fields["result"]
	if len(fields) != 1 || !present(value) {
		return false
	}
	return len(items) == 1 && spells(items[0], value) ||
		value[0] == '[' && slices.EqualFunc(items, slices.Collect(jsontext.Elements(value)), spells)
}

// spells reports whether an item is a text that is the value, or the value's JSON.
func spells(item, value string) bool {
	if !isString(item) {
		return false
	}
	if !isString(value) {
		item = jsontext.Unquote(item)
	}
	same, err := jsontext.Equal(value, item)
	return same && err == nil
}

// scrubJSON hides secrets in a value. One that held any becomes a string, as hiding may break its syntax.
func scrubJSON(value string, secrets *secret.Scrubber) string {
	plain := value
	if isString(value) {
		plain = jsontext.Unquote(value)
	}
	if scrubbed := secrets.Scrub(plain); scrubbed != plain {
		return jsontext.Quote(scrubbed)
	}
	return value
}

// members gives the raw members of a checked value, or none if it is no object.
func members(value string) map[string]string { return maps.Collect(jsontext.Members(value)) }

func isString(value string) bool { return strings.HasPrefix(value, `"`) }

func present(value string) bool { return value != "" && value != "null" }
