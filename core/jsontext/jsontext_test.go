package jsontext_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/internal/testenv"
)

var seeds = []string{
	`{"a":3,"b":1}`, ` [1, -0.5e+3, true, false, null, {}, [ ], ""] `, `"a long string with \"escapes\\\" \u00e9 \ud83d\ude00 é\u0000 \/"`,
	`{"a":{"x":1,"x":2},"b":[{"k":"}\\"}], "\u0061" : 2}`, `-0`, "\"\x7f\xef\xbf\xbd\"",
}

var surrogate = regexp.MustCompile(`(?i)\\ud[89a-f]`)

// agree holds the package to encoding/json, which differs only in accepting bad UTF-8 and lone surrogates.
func agree(t *testing.T, text string) {
	t.Helper()
	var back string
	if quoted := jsontext.Quote(text); json.Unmarshal([]byte(quoted), &back) != nil || back != string([]rune(text)) || jsontext.Check(quoted) != nil {
		t.Fatalf("Quote(%q) = %q", text, quoted)
	}
	err := jsontext.Check(text)
	valid := json.Valid([]byte(text)) && utf8.ValidString(text)
	if err == nil && !valid || fault.Code(err) == fault.JSONInvalid && valid && !surrogate.MatchString(text) {
		t.Fatalf("Check(%q) = %v", text, err)
	}
	got, canonical, parseErr := jsontext.Limits{}.Parse(text)
	if fault.Code(parseErr) != fault.JSONCapacity && (err == nil) != (parseErr == nil) {
		t.Fatalf("%q: Check gives %v, Parse %v", text, err, parseErr)
	}
	if parseErr != nil {
		walk(text) // unchecked text must not panic or hang
		return
	}
	var want any
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	if err := decoder.Decode(&want); err != nil || !reflect.DeepEqual(got, want) {
		t.Fatalf("Parse(%q) = %#v, want %#v (%v)", text, got, want, err)
	}
	if walked := walk(jsontext.Trim(canonical)); !reflect.DeepEqual(walked, want) {
		t.Fatalf("walking %q gives %#v", canonical, walked)
	}
	var compact bytes.Buffer
	if got, err := jsontext.Compact(text); err != nil || json.Compact(&compact, []byte(text)) != nil || got != compact.String() {
		t.Fatalf("Compact(%q) = %q, %v", text, got, err)
	}
	sorted, _ := json.Marshal(want)
	if equal, err := jsontext.Equal(text, string(sorted)); !equal {
		t.Fatalf("%q differs from %s: %v", text, sorted, err)
	}
}

func walk(raw string) any {
	switch {
	case strings.HasPrefix(raw, "{"):
		object := map[string]any{}
		for key, value := range jsontext.Members(raw) {
			if _, again := object[key]; again {
				return "a duplicate key"
			}
			object[key] = walk(value)
		}
		return object
	case strings.HasPrefix(raw, "["):
		array := []any{}
		for value := range jsontext.Elements(raw) {
			array = append(array, walk(value))
		}
		return array
	case strings.HasPrefix(raw, `"`):
		return jsontext.Unquote(raw)
	case raw == "null":
		return nil
	case raw == "true", raw == "false":
		return raw == "true"
	}
	return json.Number(raw)
}

func FuzzAgreesWithStandardLibrary(f *testing.F) {
	for _, seed := range seeds {
		f.Add(seed)
	}
	f.Fuzz(agree)
}

func TestMutationsAgreeWithStandardLibrary(t *testing.T) {
	const alphabet = "{}[]\",:\\ \n\x00\x1f\xff\xc3019-+.eEuadtn"
	random := rand.New(rand.NewPCG(1, 2))
	for range 20_000 {
		text := seeds[random.IntN(len(seeds))]
		for range 1 + random.IntN(2) {
			i, c := random.IntN(len(text)+1), random.IntN(len(alphabet))
			text = text[:i] + alphabet[c:c+random.IntN(2)] + text[min(i+random.IntN(2), len(text)):]
		}
		agree(t, text)
	}
}

func TestSuiteIsAccepted(t *testing.T) {
	files, _ := filepath.Glob(filepath.Join(testenv.Shared(t, "suites/json"), "*.json"))
	if len(files) != 95 {
		t.Fatalf("found %d files", len(files))
	}
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err == nil {
			err = jsontext.Check(string(text))
		}
		if err != nil {
			t.Errorf("%s: %v", file, err)
		}
		agree(t, string(text))
	}
}

func TestErrorsNameTheCause(t *testing.T) {
	for text, want := range map[string]string{
		"":                 "line 1, column 1: expected a value",
		"{\n \"é\": 01}":   "line 2, column 8: expected ',' or '}'",
		`{} x`:             "expected the end of the text",
		`"\ud800"`:         "lone surrogate",
		`"\udc00\ud800"`:   "lone surrogate",
		`"\ud800\u0041"`:   "lone surrogate",
		"\"\xed\xa0\x80\"": "bad UTF-8",
		"\"a\nb\"":         "control character",
	} {
		if err := jsontext.Check(text); fault.Code(err) != fault.JSONInvalid || !strings.Contains(err.Error(), want) {
			t.Errorf("Check(%q) = %v, want %q", text, err, want)
		}
	}
}

func TestLimits(t *testing.T) {
	for _, c := range []struct {
		limits       jsontext.Limits
		within, past string
		parseOnly    bool
	}{
		{jsontext.Limits{Bytes: 3}, `[1]`, `[1] `, false},
		{jsontext.Limits{Depth: 2}, `[{}]`, `[[{}]]`, false},
		{jsontext.Limits{Depth: 1 << 40}, `[]`, strings.Repeat("[", 1_000_000), false},
		{jsontext.Limits{Values: 3}, `[1,2]`, `[1,2,3]`, true},
		{jsontext.Limits{Digits: 3}, `-1.23`, `12.34`, true},
		{jsontext.Limits{}, `1e-0400`, `1e401`, true},
		{jsontext.Limits{}, `1e400`, `1e-99999999999999999999999`, true},
	} {
		if _, _, err := c.limits.Parse(c.within); err != nil {
			t.Errorf("%+v refuses %s: %v", c.limits, c.within, err)
		}
		if _, _, err := c.limits.Parse(c.past); fault.Code(err) != fault.JSONCapacity {
			t.Errorf("%+v: Parse(%.20s) = %v", c.limits, c.past, err)
		}
		if err := c.limits.Check(c.past); (err == nil) != c.parseOnly {
			t.Errorf("%+v: Check(%.20s) = %v", c.limits, c.past, err)
		}
	}
}

func TestLastDuplicateWins(t *testing.T) {
	var wide strings.Builder
	for i := range 100 {
		fmt.Fprintf(&wide, `"k%d":0,`, i)
	}
	for text, want := range map[string]string{
		` {"a": 1} `:                                   ` {"a": 1} `,
		`{"a":1,"b":2,"a":3,"\u0061":4}`:               `{"b":2,"\u0061":4}`,
		`{"a":{"x":1,"x":2},"a":[]}`:                   `{"a":[]}`,
		`{"a":1,` + wide.String() + `"a":2}`:           `{` + wide.String() + `"a":2}`,
		`{` + wide.String() + wide.String() + `"z":0}`: `{` + wide.String() + `"z":0}`,
	} {
		if got, err := (jsontext.Limits{}).Canonical(text); got != want {
			t.Errorf("Canonical(%s) = %s, %v", text, got, err)
		}
	}
}

func TestEqual(t *testing.T) {
	classes := [][]string{
		{`1`, `1.0`, `10e-1`, `0.001E+3`}, {`-1`}, {`10`}, {`0`, `-0.0`, `0e99999999999999999999999`},
		{`9007199254740993`}, {`9007199254740992`}, {`1e1000000000`, `10e999999999`}, {`1e1000000001`},
		{`1e100000000000000000000`, `10e99999999999999999999`, `0.001e100000000000000000003`},
		{`1e-100000000000000000000`, `0.01e-99999999999999999998`, `100e-100000000000000000002`},
		{`1e2305843009213693952`, `10e2305843009213693951`},
		{`"1"`, `"\u0031"`}, {`"1\u0000"`}, {`[1,2]`}, {`[2,1]`}, {`[[1],2]`}, {`[]`}, {`{}`}, {`null`},
		{`{"a":1,"b":[2]}`, ` {"b":[2.0], "a":0, "a":1}`}, {`{"a":[2],"b":1}`},
	}
	for i, left := range classes {
		for j, right := range classes {
			for _, a := range left {
				for _, b := range right {
					if equal, err := jsontext.Equal(a, b); err != nil || equal != (i == j) {
						t.Errorf("Equal(%s, %s) = %v, %v", a, b, equal, err)
					}
				}
			}
		}
	}
	if _, err := jsontext.Equal(`1`, `1 1`); fault.Code(err) != fault.JSONInvalid {
		t.Errorf("got %v", err)
	}
}

func TestOrdinaryInputAllocatesNothing(t *testing.T) {
	const text = `{"a":[1,2.5,{"b":"x\ny"}],"c":"é","d":null}`
	allocations := testing.AllocsPerRun(10, func() {
		if _, err := (jsontext.Limits{}).Canonical(text); err != nil {
			t.Fatal(err)
		}
		for _, value := range jsontext.Members(text) {
			for element := range jsontext.Elements(value) {
				_ = jsontext.Unquote(element)
			}
		}
	})
	if allocations != 0 {
		t.Errorf("%v allocations", allocations)
	}
}

func BenchmarkCanonical(b *testing.B) {
	for name, text := range map[string]string{"small": seeds[0], "prose": jsontext.Quote(strings.Repeat("Some words of an ordinary line of an ordinary text.\n", 20_000))} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				if _, err := (jsontext.Limits{}).Canonical(text); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
