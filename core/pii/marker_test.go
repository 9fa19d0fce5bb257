package pii

import (
	"strings"
	"testing"
)

func TestMarker(t *testing.T) {
	const email, card = "[REDACTED:email]", "[REDACTED:credit_card]"
	redactor, err := New(true, []Pattern{{"staff (EU)", `E\d+`}, {"email_alias", `A\d+`}})
	if err != nil {
		t.Fatal(err)
	}
	for text, want := range map[string]string{
		`{"to":["x","Dear [REDACTED:email], [REDACTED:ssn]"]}`: email,
		`{"[REDACTED:email]#2":1}`:                             email,
		`"\u005b\u0052EDACTED\u003aemail]"`:                    email,
		`"[redacted:Email]"`:                                   email,
		`"/find?q=%5BREDACTED%3Aemail%5D"`:                     email,
		`"%255bREDACTED%253aemail%255d"`:                       email,
		`"REDACTED:email"`:                                     email,
		`"[REDACTED: email]"`:                                  email,
		`"<REDACTED_EMAIL>"`:                                   email,
		`{"cut short":"[REDACTED:email]`:                       email,
		`"\\[REDACTED:credit\\_card\\]"`:                       card,
		`"[Redacted credit card]"`:                             card,
		`"[REDACTED:staff (EU)]"`:                              "[REDACTED:staff (EU)]",
		`"%5BREDACTED%3Astaff+%28EU%29%5D"`:                    "[REDACTED:staff (EU)]",
		`"[REDACTED:email_alias]"`:                             "[REDACTED:email_alias]",
		`"the redacted email; redacted: email and phone"`:      "",
		`"redacted_email = mask(x)"`:                           "",
		`["[REDACTED]","[REDACTED:name]","[REDACTED:emails]"]`: "",
		`{"redacted":"email"}`:                                 "",
		``:                                                     "",
	} {
		if got := redactor.Marker(text); got != want {
			t.Errorf("%s: got %q", text, got)
		}
	}
	for name, other := range map[string]*Redactor{"contract": Contract(), "phone": Default().Only([]string{"phone"}), "none": Default().Only(nil)} {
		if got := other.Marker(`"` + email + `"`); got != "" {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func BenchmarkMarker(b *testing.B) {
	text := `"` + strings.Repeat("The report was read and approved. ", 3000) + `"`
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		Default().Marker(text)
	}
}
