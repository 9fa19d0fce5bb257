package pii

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/core/wire"
	"github.com/libpraxo/libpraxo/internal/testenv/vectors"
)

// plain is the definition that the windows must equal.
func plain(text string) string {
	for _, rule := range contractRules() {
		text = rule.pattern.ReplaceAllLiteralString(text, marker(ruleNames[rule.kind]))
	}
	return text
}

func TestVectors(t *testing.T) {
	type shape struct {
		Operation, Text string
		Value           wire.JSON
	}
	vectors.Run(t, "middleware.pii", func(t *testing.T, input, expect shape) {
		if got := Contract().Text(input.Text); got != expect.Text {
			t.Errorf("got %q", got)
		}
		if input.Operation == "pii-value" {
			if got, err := Contract().JSON(string(input.Value)); err != nil || got != string(expect.Value) {
				t.Errorf("got %s, %v", got, err)
			}
		}
	})
}

func TestContractText(t *testing.T) {
	for text, want := range map[string]string{
		"to a.b+c@mail.example.org.":            "to [REDACTED:email].",
		"josé@münchen.de, 请联系a@b.com":           "[REDACTED:email], 请联系[REDACTED:email]",
		"123-45-6789":                           "[REDACTED:ssn]",
		"4111 1111-11111111!":                   "[REDACTED:credit_card]!",
		"+1 (555) 123-4567 or (555)123.4567":    "[REDACTED:phone] or [REDACTED:phone]",
		"+15551234567,5551234567":               "[REDACTED:phone],[REDACTED:phone]",
		"x123-45-6789 41111111111111112 a@b @c": "x123-45-6789 41111111111111112 a@b @c",
	} {
		if got := Contract().Text(text); got != want {
			t.Errorf("%q: got %q", text, got)
		}
	}
}

func TestWindowsEqualThePlainPatterns(t *testing.T) {
	pieces := []string{"1", "11", "111", "555", "555", "1234", "1234", "1111", "45", "5551234567", "12345678", "123-45-", "(555)", "+1",
		" ", " ", " ", "-", "-", ".", "(", ")", "+", "@", "a", "_", "%", ".com", "a@b", "é", "日", "\xff", "\n"}
	random := rand.New(rand.NewPCG(3, 4))
	hits := map[string]int{}
	for range 100_000 {
		var text strings.Builder
		for range random.IntN(16) {
			text.WriteString(pieces[random.IntN(len(pieces))])
		}
		want := plain(text.String())
		if got := Contract().Text(text.String()); got != want {
			t.Fatalf("%q: got %q, want %q", text.String(), got, want)
		}
		for _, rule := range contractRules() {
			hits[marker(ruleNames[rule.kind])] += strings.Count(want, marker(ruleNames[rule.kind]))
		}
	}
	for marker, n := range hits {
		if n < 20 {
			t.Errorf("only %d of %s", n, marker)
		}
	}
}

func TestContractJSON(t *testing.T) {
	const email, card = `"[REDACTED:email]"`, `"[REDACTED:credit_card]"`
	for text, want := range map[string]string{
		` { "a" : [ "x\u0040b.com", 1.50, "\u00e9\/" ] }`:                           ` { "a" : [ ` + email + `, 1.50, "\u00e9\/" ] }`,
		`"call\n555-123-4567\\"`:                                                    `"call\n[REDACTED:phone]\\"`,
		`[4111111111111111,-4111111111111111.0,4.111111111111111e15]`:               `[` + card + `,` + card + `,` + card + `]`,
		`[1767225600,0.1234567890123456,41111111111111112,1234567890123456.5,true]`: `[1767225600,0.1234567890123456,41111111111111112,1234567890123456.5,true]`,
		`{"a@b.com":1,"c@d.com" :{"e@f.com":"g@h.com"},"i@j.com":3}`: `{` + email + `:1,"[REDACTED:email]#2" :{` + email + `:` + email +
			`},"[REDACTED:email]#3":3}`,
		`{"a@b.com":1,"[REDACTED:email]":2,"[REDACTED:email]#2":3}`: `{"[REDACTED:email]#3":1,"[REDACTED:email]":2,"[REDACTED:email]#2":3}`,
	} {
		if got, err := Contract().JSON(text); got != want || err != nil {
			t.Errorf("%s: got %s, %v", text, got, err)
		}
	}
	if _, err := Contract().JSON(`{"a":"a@b.com"`); fault.Code(err) != fault.JSONInvalid {
		t.Errorf("got %v", err)
	}
}

func TestOwnPatterns(t *testing.T) {
	own := []Pattern{{`$1 "id"`, `EMP-(\d+)-\w+`}, {"account", `\b\d{9}\b`}}
	for builtIn, want := range map[bool]string{
		true:  `["[REDACTED:$1 \"id\"] [REDACTED:email]","[REDACTED:account]",0.123456789]`,
		false: `["[REDACTED:$1 \"id\"] a@b.com","[REDACTED:account]",0.123456789]`,
	} {
		redactor, err := New(builtIn, own)
		if err != nil {
			t.Fatal(err)
		}
		if got, err := redactor.JSON(`["EMP-5551234567-secret a@b.com",123456789,0.123456789]`); got != want || err != nil {
			t.Errorf("got %s, %v", got, err)
		}
	}
	for _, bad := range []Pattern{{"", "a"}, {"open", "("}, {"empty", "a*"}} {
		if _, err := New(true, []Pattern{bad}); fault.Code(err) != fault.InvalidOptions {
			t.Errorf("%v: got %v", bad, err)
		}
	}
}

func TestCleanInputAllocatesNothing(t *testing.T) {
	text := sample("logs", 2000)
	document := `{"id":12345,"note":"line break","text":` + jsontext.Quote(strings.ReplaceAll(text, "\n", " ")) + `}`
	allocations := testing.AllocsPerRun(20, func() {
		if got, _ := Default().JSON(document); got != document || Default().Text(text) != text {
			t.Fatal("changed")
		}
	})
	if allocations != 0 {
		t.Errorf("%v allocations", allocations)
	}
}

func FuzzText(f *testing.F) {
	f.Add("a@b.com +1 (555) 123-4567 x1111 555 1234567 123-45-6789 4111 1111 1111 1111")
	f.Fuzz(func(t *testing.T, text string) {
		if got, want := Contract().Text(text), plain(text); got != want {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}

func FuzzJSON(f *testing.F) {
	f.Add(`{"a@b.com":[4111111111111111,"\u0035551234567"],"c@d.com":{"}":"\\"}}`)
	f.Fuzz(func(t *testing.T, text string) {
		got, err := Default().JSON(text)
		if err != nil {
			return
		}
		if !json.Valid([]byte(got)) {
			t.Fatalf("not JSON: %s", got)
		}
		if before, after := members(text), members(got); after < before {
			t.Fatalf("%d members became %d: %s", before, after, got)
		}
	})
}

func members(object string) int {
	keys := map[string]bool{}
	for key := range jsontext.Members(object) {
		keys[key] = true
	}
	return len(keys)
}

func sample(kind string, size int) string {
	random := rand.New(rand.NewPCG(5, 6))
	n := random.IntN
	var text strings.Builder
	for line := 0; text.Len() < size; line++ {
		switch kind {
		case "prose":
			text.WriteString("In 2024 the committee met 14 times, and most of its members agreed that the plan was sound. ")
			if line%20 == 0 {
				text.WriteString("Write to ann@example.org or call (555) 123-4567. ")
			}
		case "logs":
			fmt.Fprintf(&text, "2026-01-02T10:%02d:%02d.%06dZ INFO 10.0.%d.%d:8080 GET /orders/%d 200 %dms\n", n(60), n(60), n(1e6), n(256), n(256), n(1e7), n(5000))
		case "digits":
			fmt.Fprintf(&text, "%d %d.%04d %d-%d ", n(1e5), n(1e4), n(1e4), n(1e8), n(100))
		case "cards":
			fmt.Fprintf(&text, "%04d ", n(1e4))
		case "at signs":
			text.WriteString("a.b@")
		}
	}
	return text.String()
}

func BenchmarkText(b *testing.B) {
	for _, kind := range []string{"prose", "logs", "digits", "cards", "at signs"} {
		text := sample(kind, 100_000)
		for name, redact := range map[string]func(string) string{"windows": Default().Text, "contract": Contract().Text, "plain": plain} {
			b.Run(kind+"/"+name, func(b *testing.B) {
				b.SetBytes(int64(len(text)))
				for b.Loop() {
					redact(text)
				}
			})
		}
	}
}

func BenchmarkJSON(b *testing.B) {
	for _, n := range []int{1000, 10_000} {
		text := "{" + strings.Repeat(`"ann@example.org":{"id":1767225600,"note":"nothing of interest"},`, n) + `"end":0}`
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				_, _ = Default().JSON(text)
			}
		})
	}
}
