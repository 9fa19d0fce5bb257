package skills

import (
	"strings"
	"testing"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// Any document is refused, or cut in two at a fence. What a YAML library wrote is read as it was meant, with any line ends.
func FuzzFrontMatter(f *testing.F) {
	f.Add("---\nname: a\ndescription: Use when: x #y\n  more\nlist: [1\n---\nBody\n---\n", "Use it: now # really")
	f.Add("\n----\ndescription: >-\n  a\n\n  b\nx: &a [*a]\n...\n", "two\nlines")
	f.Fuzz(func(t *testing.T, data, description string) {
		if text, err := decode([]byte(data)); err == nil {
			front, body, err := splitFrontMatter(text)
			if err == nil && !strings.Contains(strings.TrimSuffix(text, body), "\n"+front) {
				t.Fatalf("it is cut into %q and %q", front, body)
			}
			for key, value := range readFields(front) {
				if !utf8.ValidString(value) {
					t.Fatalf("%q is %q", key, value)
				}
			}
		}
		written, err := yaml.Marshal(map[string]string{"description": description, "name": "n"})
		var meant map[string]string
		if err != nil || yaml.Unmarshal(written, &meant) != nil || !utf8.ValidString(description) || strings.TrimSpace(description) == "" {
			return
		}
		for _, end := range []string{"\n", "\r\n"} {
			text, _ := decode([]byte(strings.ReplaceAll("\uFEFF---\n"+string(written)+"---\nBody", "\n", end)))
			front, body, err := splitFrontMatter(text)
			if fields := readFields(front); err != nil || body != "Body" || fields["name"] != "n" || fields["description"] != strings.TrimSpace(meant["description"]) {
				t.Fatalf("%q gives %q, %q and %v", written, fields, body, err)
			}
		}
	})
}
