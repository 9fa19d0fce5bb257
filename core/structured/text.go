package structured

import (
	"maps"
	"slices"
	"strings"

	"github.com/libpraxo/libpraxo/core/jsontext"
)

// members is what the root of a schema offers to choose from.
type members struct {
	text    bool            // a string of any wording
	opening string          // the brackets that open a member
	keys    map[string]bool // that its objects declare, also as the items of an array
	keyless string          // the brackets that open a member without declared keys, such as a list of numbers
}

// TakesText reports whether plain text is an answer to a JSON Schema. It is if the root, or a member of its union,
// has the type string and no enum, const, pattern or format.
func TakesText(schemaText string) bool { return membersOf(schemaText).text }

func membersOf(schemaText string) members {
	root := object(schemaText)
	if root["type"] == `"object"` {
		return members{}
	}
	m := members{keys: map[string]bool{}}
	definitions := map[string]string{}
	for _, place := range []string{"$defs", "definitions"} {
		for name, definition := range object(root[place]) {
			definitions[jsontext.Quote("#/"+place+"/"+name)] = definition
		}
	}
	type branch struct {
		schema string
		isItem bool
	}
	followed := map[branch]bool{}
	for left := []branch{{schemaText, false}}; len(left) > 0; left = left[1:] {
		keywords, isItem := object(left[0].schema), left[0].isItem
		m.add(keywords, isItem)
		for _, member := range slices.Concat(array(keywords["anyOf"]), array(keywords["oneOf"])) {
			left = append(left, branch{member, isItem})
		}
		if ref := (branch{keywords["$ref"], isItem}); ref.schema != "" && !followed[ref] {
			followed[ref] = true
			left = append(left, branch{definitions[ref.schema], isItem})
		}
		if items := keywords["items"]; items != "" && !isItem {
			left = append(left, branch{items, true})
		}
	}
	return m
}

func (m *members) add(keywords map[string]string, isItem bool) {
	for key := range object(keywords["properties"]) {
		m.keys[key] = true
	}
	if isItem {
		return
	}
	types := keywords["type"]
	if strings.Contains(types, `"string"`) && keywords["enum"]+keywords["const"]+keywords["pattern"]+keywords["format"] == "" {
		m.text = true
	}
	if strings.Contains(types, `"array"`) {
		m.opening, m.keyless = m.opening+"[", m.keyless+"["
	}
	if keywords["properties"] != "" {
		m.opening += "{"
	} else if strings.Contains(types, `"object"`) {
		m.opening, m.keyless = m.opening+"{", m.keyless+"{"
	}
}

// intent is how surely a candidate is the answer, where the answer may also be plain text.
type intent int

const (
	mention intent = iota // it is a part of the text
	ifValid               // it is the answer if it satisfies the schema
	attempt               // it is meant as the answer, and is repaired if it is wrong
)

func (m *members) intentOf(candidate, answer string) intent {
	before, after, _ := strings.Cut(answer, candidate)
	if at := strings.LastIndex(before, fence); at >= 0 && len(strings.Fields(before[at:])) == 1 {
		before = before[:at] // the fence's language is no prose
	}
	alone := strings.Trim(before+after, "` \t\r\n") == ""
	before, after = strings.TrimRight(before, "` \t"), strings.TrimLeft(after, "`. \t\r")
	introduced := before == "" || strings.ContainsAny(before[len(before)-1:], ":\n")
	switch bracket := candidate[:1]; {
	case !strings.ContainsAny(bracket, "{[") || !opensJSON(candidate):
		if alone {
			return ifValid
		}
	case alone && strings.Contains(m.opening, bracket), introduced && m.hasKeyOf(candidate):
		return attempt
	case m.hasKeyOf(candidate):
		return ifValid
	case introduced && (after == "" || after[0] == '\n') && strings.Contains(m.keyless, bracket) && !isCitation(candidate):
		return ifValid
	}
	return mention
}

// hasKeyOf reports whether a declared key stands before a colon in a candidate, which may be malformed.
func (m *members) hasKeyOf(candidate string) bool {
	for piece := range strings.SplitSeq(candidate, ":") {
		piece = strings.TrimSpace(piece)
		key := strings.TrimRight(piece, `"'`)
		start := strings.LastIndexAny(key, `"'`)
		if key == piece {
			start = strings.LastIndexAny(key, "{,")
		}
		if m.keys[strings.TrimSpace(key[start+1:])] {
			return true
		}
	}
	return false
}

func object(text string) map[string]string { return maps.Collect(jsontext.Members(text)) }

func array(text string) []string { return slices.Collect(jsontext.Elements(text)) }
