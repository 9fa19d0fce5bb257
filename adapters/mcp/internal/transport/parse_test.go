package transport

import (
	"encoding/json"
	"io"
	"strings"
	"testing"
)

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

func FuzzStandIn(f *testing.F) {
	for _, seed := range []string{
		`{"id":1,"result":{"content":[{"type":"text","text":"secret"},{"type":"image","data":"","mimeType":"image/png"}],"isError":true}}`,
		`{"id":1,"result":{"content":7,"structuredContent":{"a":7},"tools":[{"name":"a","inputSchema":{"x-mcp-header":1}}]}}`,
		`{"id":1,"error":{}}`, `{"id":1,"result":`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, message string) {
		e := &exchange{method: methodList, abort: func(error) {}}
		e.take(message, parseEnvelope(message))
		if raw := e.result.Load(); raw != nil && !json.Valid([]byte(listStandIn(*raw))) {
			t.Fatalf("%s gave %s", *raw, listStandIn(*raw))
		}
	})
}
