package skills

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"

	"github.com/libpraxo/libpraxo/core"
)

const largestFrontMatter = 64 << 10

// document is a SKILL.md.
type document struct {
	core.Skill
	manual bool // only a person may ask for it
	body   string
}

func (p place) document() (doc document, err error) {
	data, err := p.read(p.file)
	if err != nil {
		return doc, err
	}
	text, err := decode(data)
	if err != nil {
		return doc, err
	}
	front, body, err := splitFrontMatter(text)
	if err != nil {
		return doc, err
	}
	fields := readFields(front)
	doc.Name, doc.Description, doc.body = cmp.Or(fields["name"], filepath.Base(p.folder)), fields["description"], strings.TrimSpace(body)
	doc.manual = slices.Contains([]string{"true", "yes", "on", "1"}, strings.ToLower(fields["disable-model-invocation"]))
	if doc.Description == "" {
		return doc, errors.New(`its front matter needs a "description:" that says when to use the skill`)
	}
	return doc, nil
}

func splitFrontMatter(text string) (front, body string, err error) {
	isFence := func(line string) bool {
		line = strings.TrimRightFunc(line, unicode.IsSpace)
		return strings.HasPrefix(line, "---") && strings.Trim(line, "-") == "" || line == "..."
	}
	first, rest, _ := strings.Cut(strings.TrimLeftFunc(text, unicode.IsSpace), "\n")
	if !isFence(first) {
		return "", "", errors.New(`it must begin with front matter: a line "---", its "name:" and "description:", and another "---"`)
	}
	end := 0
	for line := range strings.Lines(rest) {
		if isFence(line) {
			return rest[:end], rest[end+len(line):], nil
		}
		if end += len(line); end > largestFrontMatter {
			break
		}
	}
	return "", "", fmt.Errorf(`no line "---" ends its front matter within %d KiB`, largestFrontMatter>>10)
}

// readFields gives the text of each key, in lower case. Much front matter is not quite YAML, as other clients take
// "description: Use when: ...". Then each key is read on its own, and one that is still no YAML is the text as typed.
func readFields(front string) map[string]string {
	fields := map[string]string{}
	if readYAML(front, fields) && fields["description"] != "" {
		return fields
	}
	for _, entry := range splitEntries(front) {
		key, value, _ := strings.Cut(entry, ":")
		key, value = strings.ToLower(strings.TrimSpace(key)), strings.TrimLeft(value, " \t\u00a0")
		if !readYAML(key+": "+value, fields) || fields[key] == "" && strings.ContainsAny(value[:min(len(value), 1)], "[{!&") {
			fields[key] = strings.Join(strings.Fields(strings.TrimLeft(value, "|>-")), " ")
		}
	}
	return fields
}

// readYAML adds the keys of a mapping whose values are text, and reports whether it is one.
func readYAML(text string, fields map[string]string) bool {
	var nodes map[string]yaml.Node
	if yaml.Unmarshal([]byte(text), &nodes) != nil {
		return false
	}
	for key, node := range nodes {
		var value string
		if node.Decode(&value) != nil {
			continue
		}
		if comment := node.LineComment; node.Style == 0 && len(comment) > 1 && comment[1] != ' ' {
			value += " " + comment // "Post in #releases" has no comment
		}
		fields[strings.ToLower(key)] = strings.TrimSpace(value)
	}
	return true
}

// splitEntries gives each line that begins with a key, together with the lines that continue it.
func splitEntries(front string) (entries []string) {
	start, end := -1, 0
	for line := range strings.Lines(front) {
		key, _, hasColon := strings.Cut(line, ":")
		isKey := hasColon && key != "" && !strings.ContainsFunc(strings.TrimRight(key, " "), func(c rune) bool {
			return !unicode.IsLetter(c) && c != '-' && c != '_'
		})
		if isKey || line[0] == '#' {
			if start >= 0 {
				entries = append(entries, front[start:end])
			}
			if start = -1; isKey {
				start = end
			}
		}
		end += len(line)
	}
	if start >= 0 {
		entries = append(entries, front[start:])
	}
	return entries
}
