package mcp_test

import (
	"encoding/base64"
	"strings"
	"testing"
)

func TestFilesNeverComeAsBase64Text(t *testing.T) {
	encode := func(start string) string {
		return base64.StdEncoding.EncodeToString([]byte(start + strings.Repeat("\x00\xfe", 150)))
	}
	jpeg, pdf, wav, zip := encode("\xff\xd8\xff\xe0"), encode("%PDF-1.7"), encode("RIFF0000WAVE"), encode("PK\x03\x04")
	item := func(kind, data, label string) string {
		return `{"type":"` + kind + `","data":` + quote(data) + `,"mimeType":"` + label + `"}`
	}
	blob := func(data, label string) string {
		return `{"type":"resource","resource":{"uri":"file:///a","blob":"` + data + `","mimeType":"` + label + `"}}`
	}
	picture := `[{"type":"image","data":"` + jpeg + `","mimeType":"image/jpeg"}]`
	sound := `[{"type":"file","data":"` + wav + `","mimeType":"audio/wav"}]`
	nested := `{"page":1,"shot":` + item("image", jpeg, "image/jpeg") + "}"
	transaction := `{"type":"tx","data":"` + strings.Repeat("0a", 100) + `"}`

	server, _ := olderHTTP.start(t, script{JSON: true})
	h := connect(t, server)
	for name, c := range map[string]struct{ items, structured, shown, blocks string }{
		"a wrong label":       {item("image", jpeg, "image/png"), "null", `{"type":"image","mimeType":"image/jpeg"}`, picture},
		"lines":               {item("image", jpeg[:8]+"\r\n"+jpeg[8:], ""), "null", "image/jpeg", picture},
		"a data URL":          {item("image", "data:image/png;base64,"+jpeg, ""), "null", "image/jpeg", picture},
		"broken Base64":       {item("image", jpeg[:101]+"!", "image/jpeg"), "null", "left out", "null"},
		"no image":            {item("image", zip, "image/png"), "null", "left out", "null"},
		"audio":               {item("audio", wav, "audio/wav"), "null", `{"type":"audio","mimeType":"audio/wav"}`, sound},
		"an unknown type":     {item("hologram", zip, "model/x"), "null", "hologram", "null"},
		"an image blob":       {blob(jpeg, "application/octet-stream"), "null", "file:///a", picture},
		"a PDF":               {blob(pdf, ""), "null", "file:///a", `[{"type":"file","data":"` + pdf + `","mimeType":"application/pdf"}]`},
		"a text blob":         {blob("YSxiCg==", "text/csv"), "null", `"text":"a,b\n"`, "null"},
		"a UTF-16 blob":       {blob("//5hACwA6QA=", ""), "null", `"text":"a,é"`, "null"},
		"another blob":        {blob(zip, "application/zip"), "null", "application/zip, 304 bytes", "null"},
		"a repeated item":     {item("image", jpeg, "image/jpeg"), nested, `"page":1`, picture},
		"repeated data":       {item("audio", wav, "audio/wav"), `{"result":["` + wav + `"]}`, "same attachment", sound},
		"structured and text": {`{"type":"text","text":` + quote(nested) + "}", nested, `"page":1`, picture},
		"data of another use": {item("audio", wav, "audio/wav"), transaction, transaction, sound},
	} {
		result := h.call("reply", reply(`{"content":[`+c.items+`],"structuredContent":`+c.structured+"}"))
		contains(t, name+": "+string(result.Content), c.shown)
		lacks(t, name+": "+string(result.Content), jpeg[20:60], pdf[20:60], wav[20:60], zip[20:60])
		equal(t, name, quote(result.Blocks), c.blocks)
	}
}
