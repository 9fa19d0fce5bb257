package mcp

import (
	"cmp"
	"slices"
	"strings"

	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/tidwall/gjson"
)

const onlyForUser = `{"type":"text","text":"[The result is meant only for the user.]"}`

// forModel gives a result without the items whose audience leaves the model out, and the words of those items.
func forModel(raw string) (rest string, texts []string) {
	fields := members(raw)
	if !strings.HasPrefix(fields["content"], "[") {
		return raw, nil
	}
	var kept []string
	structured, copies := fields["structuredContent"], map[string]bool{}
	for item := range jsontext.Elements(fields["content"]) {
		audience := gjson.Get(item, "annotations.audience").Array()
		if len(audience) == 0 || slices.ContainsFunc(audience, func(role gjson.Result) bool { return role.Str == "assistant" }) {
			kept = append(kept, item)
			continue
		}
		first := func(paths ...string) (text string) {
			for _, path := range paths {
				text = cmp.Or(text, gjson.Get(item, path).Str)
			}
			return text
		}
		texts = append(texts, cmp.Or(first("text", "resource.text", "uri", "resource.uri"), "["+first("mimeType", "type")+"]"))
		copies[first("text", "resource.text", "data", "resource.blob", "uri")] = true
	}
	if texts == nil {
		return raw, nil
	}
	// SDKs put a copy of the content into structuredContent, as it is or as the JSON that a text holds.
	delete(copies, "")
	for text := range copies {
		if present(structured) && len(text) > len(structured)/8 && repeats(structured, jsontext.Quote(text)) {
			structured = ""
		}
	}
	if holdsAny(structured, copies) {
		structured = ""
	}
	if kept == nil && !present(structured) {
		kept = []string{onlyForUser}
	}
	return mapMembers(raw, func(key, value string) string {
		switch key {
		case "content":
			return "[" + strings.Join(kept, ",") + "]"
		case "structuredContent":
			return cmp.Or(structured, "null")
		}
		return value
	}), texts
}

// holdsAny reports whether one of the strings in checked JSON is among texts.
func holdsAny(value string, texts map[string]bool) bool {
	for i := 0; i < len(value); i++ {
		if value[i] == '"' {
			end := jsontext.ValueEnd(value, i)
			if texts[jsontext.Unquote(value[i:end])] {
				return true
			}
			i = end - 1
		}
	}
	return false
}
