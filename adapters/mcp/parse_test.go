package mcp

import (
	"encoding/json"
	"io"
	"strings"
	"testing"

	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/internal/secret"
)

func hiding(value string) *secret.Scrubber {
	secrets := &secret.Scrubber{Mask: "[redacted]"}
	secrets.Add(value)
	return secrets
}

func FuzzResult(f *testing.F) {
	f.Add(`{"content":[{"type":"text","text":"secret"},{"type":"image","data":"","mimeType":"image/png"}],"isError":true}`)
	f.Add(`{"content":7,"structuredContent":{"a":7}}`)
	f.Fuzz(func(t *testing.T, result string) {
		if raw, err := (jsontext.Limits{}).Canonical(result); err == nil {
			if content := toolResult(raw, hiding("secret")).Content; !json.Valid([]byte(content)) {
				t.Fatalf("%s gave %s", raw, content)
			}
		}
	})
}

func FuzzExpand(f *testing.F) {
	for _, seed := range []string{"${A}", "${env:A}${B:-x}", "${", "${${A}}", "$A}"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		x := expander{env: environment{"A": text}}
		if got := x.expand("key", "<${A}>"); got != "<"+text+">" || x.err != nil {
			t.Fatalf("the value %q became %q, %v", text, got, x.err)
		}
		if got := x.expand("key", text); got != text && !strings.Contains(text, "${") {
			t.Fatalf("%q became %q", text, got)
		}
	})
}

func TestNoPartOfASecretSurvivesTheCut(t *testing.T) {
	const secret = "QRSTUVWXYZ"
	hide := hiding(secret)
	for after := tailBytes - len(secret) - 1; after <= tailBytes; after++ {
		var end tail
		_, _ = io.WriteString(&end, "key "+secret)
		_, _ = io.WriteString(&end, strings.Repeat("-", after))
		if text := end.text(hide); strings.ContainsAny(text, secret) {
			t.Fatalf("got %.20q", text)
		}
	}
}
