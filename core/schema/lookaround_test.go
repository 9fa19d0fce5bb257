package schema_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/core/schema"
)

const password = `^(?=.*[a-z])(?=.*[A-Z])(?=.*\d)(?=.*[^\w\s])(?!.*\s).{8,}$`

func withPattern(t testing.TB, pattern string) *schema.Schema {
	t.Helper()
	return compile(t, `{"pattern":`+jsontext.Quote(pattern)+`}`, "")
}

func matches(t testing.TB, s *schema.Schema, text string) bool {
	t.Helper()
	violations, err := s.Validate(jsontext.Quote(text))
	if err != nil {
		t.Fatal(err)
	}
	return len(violations) == 0
}

func TestLookaround(t *testing.T) {
	for _, c := range []struct{ pattern, good, bad string }{
		// The address, duration and host name of zod 4, and a Decimal of pydantic.
		{`^(?!\.)(?!.*\.\.)([A-Za-z0-9_'+\-\.]*)[A-Za-z0-9_+-]@([A-Za-z0-9][A-Za-z0-9\-]*\.)+[A-Za-z]{2,}$`, "k.o'n@a.example", ".k@a.example k..o@a.example"},
		{`^P(?:(\d+W)|(?!.*W)(?=\d|T\d)(\d+Y)?(\d+M)?(\d+D)?(T(?=\d)(\d+H)?(\d+M)?(\d+([.,]\d+)?S)?)?)$`, "P2W P1Y2DT3.5S PT1M", "P PT P1DT P1Y2W"},
		{`^(?=.{1,253}\.?$)[a-zA-Z0-9](?:[a-zA-Z0-9-]{0,61}[a-zA-Z0-9])?(?:\.[a-zA-Z0-9](?:[-0-9a-zA-Z]{0,61}[0-9a-zA-Z])?)*\.?$`,
			"a.example " + strings.Repeat("a.", 127), "-a " + strings.Repeat("a.", 128)},
		{`^(?!^[-+.]*$)[+-]?0*(?:\d{0,3}|(?=[\d.]{1,6}0*$)\d{0,3}\.\d{0,2}0*$)`, "123.45 -.5", "+ -."},
		{password, "Tr0ub4dor& Pässw0rt!", "Tr0ub4dor T0u&r tr0ub4dor&"},
		{`(?<=€\d+)\.(?<!0\.)`, "€12.5", "$12.5 €10.5"},
		{`^(?:(?!é😀(?<!xé😀)).)*$`, "😀é xé😀", "aé😀"},
		{`(?i)^(?!admin\b)\w+`, "admins", "ADMIN Admin-1"},
		{`^(?<not_ahead>a)(?=b)(?P<behind>b)\Z`, "ab", "b abc"},
		{`^[(?=]+\(?=\Q(?!\E$`, "?=(=(?!", "P=(?!"},
	} {
		s := withPattern(t, c.pattern)
		for want, texts := range map[bool]string{true: c.good, false: c.bad} {
			for text := range strings.FieldsSeq(texts) {
				if matches(t, s, text) != want {
					t.Errorf("%s on %s is not %v", c.pattern, text, want)
				}
			}
		}
	}
}

func TestLookaroundOnKeys(t *testing.T) {
	s := compile(t, `{"propertyNames":{"pattern":"^(?!_)"},"patternProperties":{"(?<!_text)$":{"type":"integer"}}}`, "")
	_, v, err := s.Arguments(`{"_a":1,"b_text":"x","c":"x"}`)
	if want := "$._a: is not an allowed name\n$.c: must be integer, not string"; err != nil || schema.Describe(v) != want {
		t.Errorf("got %v, %v", v, err)
	}
}

func TestTheContractHasNoLookaround(t *testing.T) {
	if _, err := schema.Compile(`{"pattern":"(?=a)"}`, schema.Contract, jsontext.Limits{}); fault.Code(err) != fault.SchemaPattern {
		t.Errorf("got %v", err)
	}
	if !matches(t, compile(t, `{"pattern":"^(?P<not_ahead>a)$"}`, schema.Contract), "a") {
		t.Error("a named group is taken for an assertion")
	}
}

// ends gives the positions at which the matches that start at a position end.
type ends func(text []rune, at int) []int

// randomPattern makes a pattern, and a matcher for it that follows the definitions word for word.
func randomPattern(r *rand.Rand, depth int) (string, ends) {
	where := func(holds bool, at int) []int {
		if holds {
			return []int{at}
		}
		return nil
	}
	if depth == 0 {
		word := []string{"a", "é", "aé", "^", "$"}[r.IntN(5)]
		return word, func(text []rune, at int) []int {
			if word == "^" || word == "$" {
				return where(word == "^" && at == 0 || word == "$" && at == len(text), at)
			}
			return where(strings.HasPrefix(string(text[at:]), word), at+len([]rune(word)))
		}
	}
	a, first := randomPattern(r, depth-1)
	b, second := randomPattern(r, r.IntN(depth))
	sign := []string{"=", "!"}[r.IntN(2)]
	switch r.IntN(7) {
	case 0:
		return "(" + a + "|" + b + ")", func(text []rune, at int) []int { return append(first(text, at), second(text, at)...) }
	case 1:
		return "(?:" + a + ")*", func(text []rune, at int) []int {
			found := []int{at}
			for i := 0; i < len(found); i++ {
				found = append(found, slices.DeleteFunc(first(text, found[i]), func(end int) bool { return slices.Contains(found, end) })...)
			}
			return found
		}
	case 2:
		return "(?" + sign + a + ")", func(text []rune, at int) []int { return where(len(first(text, at)) > 0 == (sign == "="), at) }
	case 3:
		return "(?<" + sign + a + ")", func(text []rune, at int) []int {
			found := false
			for start := range at + 1 {
				found = found || slices.Contains(first(text, start), at)
			}
			return where(found == (sign == "="), at)
		}
	}
	return a + b, func(text []rune, at int) (found []int) {
		for _, middle := range first(text, at) {
			found = append(found, second(text, middle)...)
		}
		return found
	}
}

func TestLookaroundFollowsItsDefinition(t *testing.T) {
	r := rand.New(rand.NewPCG(12, 2))
	for range 1000 {
		pattern, reference := randomPattern(r, 4)
		s := withPattern(t, "^"+pattern)
		for range 10 {
			text := make([]rune, r.IntN(6))
			for i := range text {
				text[i] = []rune("aé")[r.IntN(2)]
			}
			if want := len(reference(text, 0)) > 0; matches(t, s, string(text)) != want {
				t.Fatalf("^%s on %q is not %v", pattern, string(text), want)
			}
		}
	}
}

func BenchmarkLookaround(b *testing.B) {
	for name, pattern := range map[string]string{"password": password, "catastrophic": `^(?=(a+)+$)`} {
		for _, length := range []int{16, 10_000, 1_000_000} {
			s, text := withPattern(b, pattern), strings.Repeat("a", length)+"!"
			b.Run(fmt.Sprint(name, "/", length), func(b *testing.B) {
				for b.Loop() {
					if matches(b, s, text) {
						b.Fatal("it matches")
					}
				}
			})
		}
	}
}
