package structured_test

import (
	"encoding/json"
	"reflect"
	"regexp"
	"testing"
	"unicode/utf8"

	"github.com/libpraxo/libpraxo/core/jsontext"
)

// However an answer is cut, it ends as the same value, its growths add up to that, and whole JSON ends as itself.
func FuzzPartial(f *testing.F) {
	for _, seed := range []string{`{"a": [1, -2.5e3, "\ud83d\ude00"], "a": {"b": null}}`, `<think>[2]</think> See [1]: {"k": "żó`, `[[], {}, tru]`} {
		f.Add(seed, uint64(0x5a5a5a5a))
	}
	beyondFloats := regexp.MustCompile(`[eE]\+?\d{3}|\d{200}`)
	f.Fuzz(func(t *testing.T, text string, cuts uint64) {
		if !utf8.ValidString(text) || beyondFloats.MatchString(text) {
			return
		}
		whole, pieces := begun("{}"), begun("{}")
		whole.Write([]byte(text))
		var value any
		for i, c := range text {
			if pieces.Write([]byte(string(c))); cuts>>(i%64)&1 == 0 && i+utf8.RuneLen(c) < len(text) {
				continue
			}
			if growth, levels := pieces.Growth(); growth != "" {
				value = grown(t, value, growth, levels)
			}
			if !reflect.DeepEqual(value, decoded(t, pieces.JSON())) {
				t.Fatalf("the growths give %v, and the whole is %s", value, pieces.JSON())
			}
		}
		if pieces.JSON() != whole.JSON() {
			t.Fatalf("in pieces %s, and at once %s", pieces.JSON(), whole.JSON())
		}
		if jsontext.Check(text) == nil && json.Valid([]byte(text)) && (text[0] == '{' || text[0] == '[') && !reflect.DeepEqual(value, decoded(t, text)) {
			t.Fatalf("it ends as %s", whole.JSON())
		}
	})
}
