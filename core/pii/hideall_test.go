package pii

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestManyValuesAreHiddenAsTheyWouldBeOneByOne(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	letters := []rune(`aab1 é"@`)
	word := func(most int) (made string) {
		for range 1 + random.IntN(most) {
			made += string(letters[random.IntN(len(letters))])
		}
		return made
	}
	for range 300 {
		var values, markers []string
		for i := range fewValues + 8 {
			value := word(12)
			for slices.Contains(values, value) {
				value = word(12)
			}
			values, markers = append(values, value), append(markers, marker(fmt.Sprint("ab#a", i)))
		}
		var text strings.Builder
		for range 60 {
			forms := formsOf(values[random.IntN(len(values))])
			parts := []string{word(3), markers[0], forms[0], forms[random.IntN(len(forms))]}
			text.WriteString(parts[random.IntN(len(parts))])
		}
		want := text.String()
		for i, value := range values {
			want = Hide(want, value, markers[i])
		}
		if got := Hider(values, markers)(text.String()); got != want {
			t.Fatalf("%q in %q:\n got %s\nwant %s", values, text.String(), got, want)
		}
	}
}
