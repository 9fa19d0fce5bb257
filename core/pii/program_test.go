package pii

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
)

func agreesWithRegexp(t *testing.T, pattern string, texts ...string) {
	t.Helper()
	ours, err := compile(pattern)
	theirs, refusal := regexp.Compile(pattern)
	if (err == nil) != (refusal == nil) {
		t.Fatalf("%q: %v, but regexp says %v", pattern, err, refusal)
	}
	if err != nil {
		return
	}
	for _, text := range texts {
		if got, want := ours.replace(text, "x", nil), theirs.ReplaceAllLiteralString(text, marker("x")); got != want {
			t.Fatalf("%q makes %q of %q, want %q", pattern, got, text, want)
		}
	}
}

func TestProgramAgreesWithRegexp(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	pick := func(options ...string) string { return options[random.IntN(len(options))] }
	var pattern func(depth int) string
	pattern = func(depth int) string {
		if depth == 0 {
			return pick("a", "a", "b", "ab", " ", "é", ".", "(?s:.)", `\w`, "[^a]", "(?i:K)", `\b`, `\B`, "^", "$", "(?m:^)", "(?m:$)", "")
		}
		repeat := pick("", "", "", "*", "+", "?", "*?", "+?", "??", "{2}", "{1,3}")
		return "(" + pattern(depth-1) + pick("", "", "|") + pattern(random.IntN(depth)) + ")" + repeat
	}
	for range 3000 {
		texts := make([]string, 10)
		for i := range texts {
			for range random.IntN(14) {
				texts[i] += pick("a", "a", "a", "b", "b", " ", "\n", "é", "k", "\u212a", "\xff")
			}
		}
		agreesWithRegexp(t, pattern(1+random.IntN(4)), texts...)
	}
}

func TestLongUndecidedMatches(t *testing.T) {
	p, err := compile(`a*b|a`)
	if err != nil {
		t.Fatal(err)
	}
	const n = 300_000 // regexp would take many minutes
	if got := p.replace(strings.Repeat("a", n)+" "+strings.Repeat("a", n)+"b", "x", nil); got != strings.Repeat(marker("x"), n)+" "+marker("x") {
		t.Errorf("got %d bytes, ending in %q", len(got), got[max(0, len(got)-5):])
	}
}

func FuzzProgram(f *testing.F) {
	f.Add(`a*b|a`, "aaab aa")
	f.Add(`BEGIN(.*END)?`, "BEGIN x BEGIN END\nBEGIN")
	f.Add(`\bx*|[^\x00-\x{10FFFF}]`, "xx é\xff y")
	f.Fuzz(func(t *testing.T, pattern, text string) { agreesWithRegexp(t, pattern, text) })
}

func BenchmarkOwnPattern(b *testing.B) {
	text := strings.Repeat("The parcel for EMP-1234 was signed for at the warehouse on Tuesday, as agreed. ", 1000)
	for i, pattern := range []string{`\bEMP-\d+`, `sk-[A-Za-z0-9]{20,}`, `[a-z]+@corp`} {
		ours, _ := compile(pattern)
		for name, replace := range map[string]func(text, marker string) string{
			"program": func(text, rule string) string { return ours.replace(text, rule, nil) },
			"regexp":  regexp.MustCompile(pattern).ReplaceAllLiteralString,
		} {
			b.Run(fmt.Sprint(i, "/", name), func(b *testing.B) {
				b.SetBytes(int64(len(text)))
				for b.Loop() {
					replace(text, "#")
				}
			})
		}
	}
}
