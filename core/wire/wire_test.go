package wire_test

import (
	"testing"

	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/core/wire"
)

// readsBack checks that a reader refuses a text with a code, or that what it read survives being written.
func readsBack[T any](t *testing.T, text string, read func(*wire.Reader, string) T, write func(T) []byte) {
	t.Helper()
	value, err := wire.Parse(text, jsontext.Limits{}, fault.InvalidArgument, read)
	if err != nil {
		if fault.Code(err) == "" {
			t.Fatalf("the error has no code: %v", err)
		}
		return
	}
	written := string(write(value))
	if value, err = wire.Parse(written, jsontext.Limits{}, fault.InvalidArgument, read); err != nil {
		t.Fatalf("%s cannot be read back: %v", written, err)
	}
	if again := string(write(value)); again != written {
		t.Fatalf("%s reads back as %s", written, again)
	}
}

func FuzzReaders(f *testing.F) {
	for _, seed := range []string{
		`{"role":"user","content":"é\u0000","contentBlocks":[{"type":"image","data":"AA==","mimeType":"image/png"}]}`,
		`{"role":"assistant","toolCalls":[{"id":"1","name":"a","arguments":"{\"n\": 1}"},{"name":"b","arguments":7}]}`,
		`{"role":"assistant","reasoning":"r","providerData":{"origin":"o","data":[1]},"summary":{"covers":2,"text":"s"}}`,
		`{"role":"tool","toolId":"1","isError":true,"content":null}`,
		`{"message":{"content":"x"},"usage":{"inputTokens":1,"cachedTokens":1},"finishReason":"length"}`,
		`{"content":"x","outputTokens":1e99}`,
		`{"model":"m","messages":[{"role":"user"}],"tools":[{"name":"a","parameters":{}}],"toolChoice":"auto","temperature":0.5,
		  "responseFormat":{"name":"n","schema":{}},"cacheHint":{"stablePrefix":1,"ttl":"5m"}}`,
		`null`, `[]`, `{"Role":"user"}`, `{`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		readsBack(t, text, (*wire.Reader).Message, func(m wire.Message) []byte { return m.AppendJSON(nil) })
		readsBack(t, text, (*wire.Reader).Response, func(r wire.Response) []byte { return r.AppendJSON(nil) })
		readsBack(t, text, (*wire.Reader).Request, func(r wire.Request) []byte { return r.AppendJSON(nil, 0) })
	})
}
