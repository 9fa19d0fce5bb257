package schema

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/internal/testenv"
)

type suiteGroup struct {
	Description string
	Schema      json.RawMessage
	Tests       []struct {
		Description string
		Data        json.RawMessage
		Valid       bool
	}
}

func TestStandardSuite(t *testing.T) {
	for draft, want := range map[string][2]int{"draft2020-12": {1250, 13}, "draft7": {904, 0}} {
		files, _ := filepath.Glob(filepath.Join(testenv.Shared(t, "suites/json-schema"), draft, "*.json"))
		var ran, remote int
		for _, file := range files {
			var groups []suiteGroup
			if data, err := os.ReadFile(file); err != nil || json.Unmarshal(data, &groups) != nil {
				t.Fatalf("cannot read %s: %v", file, err)
			}
			for _, group := range groups {
				text := string(group.Schema)
				if draft == "draft7" && text[0] == '{' && text != "{}" {
					text = `{"$schema":"http://json-schema.org/draft-07/schema#",` + text[1:]
				}
				s, err := Compile(text, Standard, jsontext.Limits{})
				if fault.Code(err) == fault.SchemaInvalid && strings.Contains(err.Error(), `refers to "http://localhost:1234/`) {
					remote += len(group.Tests)
					continue
				} else if err != nil {
					t.Errorf("%s, %s: %v", file, group.Description, err)
					continue
				}
				for _, test := range group.Tests {
					ran++
					if v, err := s.Validate(string(test.Data)); err != nil || test.Valid != (len(v) == 0) {
						t.Errorf("%s, %s, %s: %v, %v", file, group.Description, test.Description, v, err)
					}
					shortcutIsSound(t, s, string(test.Data))
				}
			}
		}
		if got := [2]int{ran, remote}; got != want {
			t.Errorf("%s: run and remote are %v, want %v", draft, got, want)
		}
	}
}
