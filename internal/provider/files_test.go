package provider_test

import (
	"context"
	"encoding/base64"
	"net/http"
	"strings"
	"testing"

	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/wire"
	"github.com/libpraxo/libpraxo/internal/provider"
)

func file(label, bytes string) wire.ContentBlock {
	return wire.ContentBlock{Type: "image", MimeType: label, Data: base64.StdEncoding.EncodeToString([]byte(bytes))}
}

func with(message wire.Message, blocks ...wire.ContentBlock) wire.Message {
	message.ContentBlocks = blocks
	return message
}

func TestAFileGoesInItsOwnFormOrAsANote(t *testing.T) {
	for _, c := range []struct {
		block wire.ContentBlock
		forms [4]string // for each provider; "" if it has none
	}{
		{file("image/png", "\xff\xd8\xff\xe0"), [4]string{"data:image/jpeg", "data:image/jpeg", `"image/jpeg"`, `"image/jpeg"`}},
		{file("image/png", "%PDF-1.4"), [4]string{`"type":"file"`, `"input_file"`, `"document"`, `"application/pdf"`}},
		{wire.ContentBlock{Type: "file", ImageURL: "https://example.com/a.pdf"}, [4]string{"", `"file_url"`, `"document"`, `"application/pdf"`}},
		{wire.ContentBlock{Type: "file", ImageURL: "https://example.com/a.MP3?v=1"}, [4]string{"", "", "", `"audio/mpeg"`}},
		{file("", "RIFF0000WAVEfmt "), [4]string{`"input_audio"`, "", "", `"audio/wav"`}},
		{file("text/csv", "a,é"), [4]string{"a,é", "a,é", "a,é", "a,é"}},
		{file("", "0000ftypheic"), [4]string{"", "", "", `"image/heic"`}},
		{file("video/mp4", "0000ftypisom"), [4]string{"", "", "", `"video/mp4"`}},
		{file("image/png", "no image"), [4]string{}},
		{wire.ContentBlock{Type: "hologram"}, [4]string{}},
	} {
		for i, name := range providers {
			form, prompt := c.forms[i], chat(with(user("hi"), c.block))
			requests := []*wire.Request{
				chat(user("hi"), calling("a"), with(result("a", "1"), c.block)),
				chat(with(user("hi"), c.block), wire.Message{Role: wire.Assistant, Content: "So?"}, user("Go.")),
			}
			if form != "" {
				requests = append(requests, prompt)
			} else {
				_, err := serve(t, ok(answers[name])).model(t, name, provider.Config{}).Generate(context.Background(), prompt, nil)
				wantCode(t, err, fault.InvalidArgument, "cannot take")
			}
			for _, request := range requests {
				body := sent(t, name, provider.Config{}, request)
				if !strings.Contains(body, form) || strings.Contains(body, "left out") != (form == "") || form == "" && c.block.Data != "" && strings.Contains(body, c.block.Data) {
					t.Errorf("%s sent %+v as %s", name, c.block, body)
				}
			}
		}
	}
}

func TestAToolsFileGoesInEachProvidersPlace(t *testing.T) {
	pdf := wire.ContentBlock{Type: "file", Name: `the "bill"`, Bytes: "%PDF-1"}
	const url, inline = `"data:application/pdf;base64,JVBERi0x"`, `{"inlineData":{"mimeType":"application/pdf","data":"JVBERi0x"}}`
	for _, c := range []struct{ provider, model, want string }{
		{"openai", "m", `result of add:"},{"type":"file","file":{"filename":"the \"bill\".pdf","file_data":` + url},
		{"openai-responses", "m", `"output":[{"type":"input_text","text":"1"},{"type":"input_file","filename":"the \"bill\".pdf","file_data":` + url},
		{"anthropic", "m", `"text":"1"},{"type":"document","title":"the \"bill\"","source":{"type":"base64","media_type":"application/pdf","data":"JVBERi0x"}}]`},
		{"gemini", "gemini-2.5-pro", `result of add:"},` + inline},
		{"gemini", "gemini-3-pro", `"response":{"output":1},"parts":[` + inline + "]}}]}]"},
	} {
		request := chat(user("hi"), calling("a"), with(result("a", "1"), pdf))
		request.Model = c.model
		if body := sent(t, c.provider, provider.Config{}, request); !strings.Contains(body, c.want) {
			t.Errorf("%s %s got %s", c.provider, c.model, body)
		}
	}
}

func TestASessionOutlivesARefusedFile(t *testing.T) {
	good, bad := file("", "GIF89a good"), file("", "GIF89a bad")
	eachProvider(t, func(t *testing.T, name string) {
		for _, refusal := range []http.HandlerFunc{
			badRequest("Bad."), status(413, "Bad."), status(500, "Bad. image input is not supported"), status(404, "Bad. No endpoints support image input"),
			ok(`{"error":{"message":"Bad.","code":"image_content_policy_violation"}}`),
		} {
			var s *server
			s = serve(t, func(w http.ResponseWriter, r *http.Request) {
				if strings.Contains(s.last().body, bad.Data) {
					refusal(w, r)
				} else {
					ok(answers[name])(w, r)
				}
			})
			model := s.model(t, name, provider.Config{})
			for _, blocks := range [][2]wire.ContentBlock{{good, bad}, {bad, good}, {bad, bad}} {
				request := chat(with(user("hi"), blocks[0]), calling("a"), with(result("a", "1"), blocks[1]))
				var stream recorder
				_, err := model.Generate(context.Background(), request, &stream)
				if err != nil || len(stream.warnings) != 1 || strings.Contains(s.last().body, good.Data) != (blocks[0] != blocks[1]) {
					t.Fatalf("%v, %q, %s", err, stream.warnings, s.last().body)
				}
				before := s.count()
				if generate(t, model, request); s.count() != before+1 {
					t.Errorf("the next step took %d requests", s.count()-before)
				}
			}
			_, err := model.Generate(context.Background(), chat(user("hi"), calling("a"), with(result("a", "1"), good), with(user("This?"), bad)), nil)
			if err == nil || !strings.Contains(err.Error(), "Bad.") {
				t.Errorf("a refused prompt gave %v", err)
			}
		}
	})
}
