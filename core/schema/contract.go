package schema

import (
	"encoding/json"

	"github.com/libpraxo/libpraxo/core/jsontext"
)

// fromContract rewrites a schema in the contract's dialect as a standard one. What is malformed is left for the compiler to name.
func fromContract(schema any) any {
	keywords, ok := schema.(map[string]any)
	if !ok {
		return schema
	}
	standard := map[string]any{}
	for keyword, value := range keywords {
		if isUnset(value) {
			continue
		}
		switch keyword {
		case "type", "enum", "pattern", "minLength", "maxLength", "minimum", "maximum":
			standard[keyword] = value
		case "required":
			standard[keyword] = distinctNames(value)
		case "items":
			standard[keyword] = fromContract(value)
		case "properties":
			properties, _ := value.(map[string]any)
			for name, property := range properties {
				properties[name] = fromContract(property)
			}
			standard[keyword] = value
		}
	}
	return standard
}

// isUnset reports whether the contract takes a keyword with this value as absent.
func isUnset(value any) bool {
	switch value := value.(type) {
	case json.Number:
		return jsontext.Fingerprint(string(value)) == jsontext.Fingerprint("0")
	case []any:
		return len(value) == 0
	}
	return value == nil || value == ""
}

// distinctNames drops the repeats from a list of names, which only the standard forbids.
func distinctNames(value any) any {
	list, ok := value.([]any)
	if !ok {
		return value
	}
	var names []any
	seen := map[string]bool{}
	for _, item := range list {
		name, ok := item.(string)
		if !ok || !seen[name] {
			names = append(names, item)
		}
		seen[name] = true
	}
	return names
}
