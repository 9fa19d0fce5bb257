package think_test

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/libpraxo/libpraxo/core/think"
)

// A stream gives the same however it is cut, and Split invents no text.
func FuzzThink(f *testing.F) {
	for _, seed := range []string{"<think> a\n</think>\n\nb", "a</think>b", "Say `<think>`.", "◁think▷a◁/think▷[THINK]b",
		"<|channel|>analysis<|message|>a<|end|><|start|>assistant<|channel|>final<|message|>b"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if !utf8.ValidString(text) || len(text) > 256 { // longer white space is not held back
			return
		}
		var whole, pieces think.Stream
		var reasoning, answer string
		for _, c := range text {
			thought, said := pieces.Write(string(c))
			reasoning, answer = reasoning+thought, answer+said
		}
		if thought, said := whole.Write(text); thought != reasoning || said != answer {
			t.Fatalf("in pieces %q and %q; at once %q and %q", reasoning, answer, thought, said)
		}
		reasoning, answer = think.Split(text)
		for _, part := range []string{strings.ReplaceAll(reasoning, "\n\n", ""), answer} {
			rest := text
			for _, c := range part {
				var found bool
				if _, rest, found = strings.Cut(rest, string(c)); !found {
					t.Fatalf("%q is not from the text", part)
				}
			}
		}
	})
}
