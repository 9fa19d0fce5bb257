package mcp

import (
	"encoding/json"
	"io"
	"strings"
	"testing"

	"github.com/libpraxo/libpraxo/internal/secret"
)

func hiding(value string) *secret.Scrubber {
	secrets := &secret.Scrubber{Mask: "[redacted]"}
	secrets.Add(value)
	return secrets
}

func FuzzEvents(f *testing.F) {
	for _, seed := range []string{"id: 1\nretry: 5\ndata:\n\n", "data: {\r\ndata: }\r\n\r\n: note\n\n", "data: {}", "data: {\n"} {
		f.Add(seed)
	}
	pass := func(stream string) (string, error) {
		out, err := io.ReadAll(newEvents(strings.NewReader(stream), 1<<30, func(data string) string { return data }))
		return string(out), err
	}
	f.Fuzz(func(t *testing.T, stream string) {
		once, err := pass(stream)
		if err != nil || (once != "" && !strings.HasSuffix(once, "\n")) {
			t.Fatalf("got %q, %v", once, err)
		}
		if twice, _ := pass(once); twice != once {
			t.Fatalf("%q became %q", once, twice)
		}
	})
}

func FuzzResult(f *testing.F) {
	for _, seed := range []string{
		`{"id":1,"result":{"content":[{"type":"text","text":"secret"},{"type":"image","data":"","mimeType":"image/png"}],"isError":true}}`,
		`{"id":1,"result":{"content":7,"structuredContent":{"a":7},"tools":[{"name":"a","inputSchema":{"x-mcp-header":1}}]}}`,
		`{"id":1,"error":{}}`, `{"id":1,"result":`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, message string) {
		e := &exchange{method: methodList, abort: func(error) {}}
		e.take(message, openEnvelope(message))
		if raw := e.result.Load(); raw != nil {
			content := toolResult(*raw, hiding("secret")).Content
			if !json.Valid([]byte(content)) || !json.Valid([]byte(listStandIn(*raw))) {
				t.Fatalf("%s gave %s and %s", *raw, content, listStandIn(*raw))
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
