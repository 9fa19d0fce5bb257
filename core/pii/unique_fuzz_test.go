package pii

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

// Restoring gives back the text that was redacted, also when it arrives in two pieces.
func FuzzRestorable(f *testing.F) {
	f.Add("Mail ann@example.com or [bob@example.com], call +1 (555) 123-4567. password: hunter2hunter2 [REDACTED:", uint(9))
	f.Add("4111 1111 1111 1111, DE89 3704 0044 0532 0130 00, https://u:secret@host.example/", uint(30))
	f.Fuzz(func(t *testing.T, text string, cut uint) {
		if !utf8.ValidString(text) {
			return
		}
		values := map[string]string{}
		restore := func(text string) string {
			return Restore(text, func(marker string) (string, bool) {
				value, known := values[marker]
				return value, known
			})
		}
		redacted := Default().Unique("salt", func(marker, value string) { values[marker] = restore(value) }).Text(text)
		if slices.ContainsFunc(slices.Collect(maps.Keys(values)), func(marker string) bool { return strings.Contains(text, marker) }) {
			return // it quotes a marker of its own
		}
		if got := restore(redacted); got != text {
			t.Fatalf("%q is restored as %q", redacted, got)
		}
		cut %= uint(len(redacted) + 1)
		if whole, open := CutOpenMarker(redacted[:cut]); restore(whole)+restore(open+redacted[cut:]) != text {
			t.Fatalf("%q is cut before %q", redacted, open)
		}
	})
}
