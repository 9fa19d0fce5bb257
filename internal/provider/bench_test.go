package provider_test

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/core/wire"
)

func BenchmarkStreamOf2000Deltas(b *testing.B) {
	const chunk = `{"id":"chatcmpl-1","created":1,"model":"stub","object":"chat.completion.chunk",` +
		`"choices":[{"index":0,"delta":{"content":"word "},"finish_reason":null}]}`
	body := strings.Repeat(events(chunk), 2000) + events(finish("stop"), "[DONE]")
	model := offline(b, "openai", jsontext.Limits{}, func() io.Reader { return strings.NewReader(body) })
	request := chat(user("hi"))
	b.ReportAllocs()
	for b.Loop() {
		generate(b, model, request)
	}
}

func BenchmarkRequest(b *testing.B) {
	for _, name := range providers {
		for _, turns := range []int{4, 500, 5000} {
			b.Run(fmt.Sprint(name, "/", turns), func(b *testing.B) {
				model := offline(b, name, jsontext.Limits{}, func() io.Reader { return strings.NewReader(answers[name]) })
				request := chat(system("Be brief."), user("hi"))
				for i := range turns {
					id := fmt.Sprint("call_", i)
					request.Messages = append(request.Messages, wire.Entries(calling(id), result(id, "5"))...)
				}
				generate(b, model, request)
				b.ReportAllocs()
				for b.Loop() {
					generate(b, model, request)
				}
			})
		}
	}
}
