package media_test

import (
	"encoding/base64"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/core/media"
	"github.com/libpraxo/libpraxo/core/wire"
)

// A file is the same by its bytes, in a data: URL and in Base64, and text is always fit to be redacted.
func FuzzFile(f *testing.F) {
	for _, data := range []string{"GIF89a\x10\x00\x10\x00\x00\x00\x00", "%PDF-1.7", "\xff\xfea\x00\n\x00", "\uFEFFa,b", "caf\xe9", "RIFF0000WAVE", ""} {
		f.Add(`C:\up/a.csv`, "", data)
		f.Add("", "Text/Plain; charset=utf-8", data)
	}
	f.Fuzz(func(t *testing.T, name, label, data string) {
		if !utf8.ValidString(label) || strings.Contains(label, ",") {
			return
		}
		block, err := media.File(name, label, data)
		if err != nil {
			if fault.Code(err) != fault.InvalidArgument || !utf8.ValidString(err.Error()) {
				t.Fatalf("%q", err)
			}
			return
		}
		c := media.Of(block)
		if strings.ContainsAny(c.Name, `/\`) || !utf8.ValidString(c.Name+" "+c.Text) || c.Kind == media.TextFile && strings.Contains(c.Bytes, "\x00") || c.Tokens() < 0 {
			t.Fatalf("%+v", c)
		}
		unnamed, refused := media.File("", label, data)
		linked, err := media.Link("data:" + label + ";base64," + base64.StdEncoding.EncodeToString([]byte(data)))
		if (err == nil) != (refused == nil) || linked != unnamed {
			t.Fatalf("by its bytes %+v, and as a URL %+v, %v", unnamed, linked, err)
		}
		block.Data, block.Bytes = base64.StdEncoding.EncodeToString([]byte(block.Bytes)), ""
		if stored := media.Of(block); stored.Kind != c.Kind || stored.MimeType != c.MimeType || stored.Text != c.Text || stored.Tokens() != c.Tokens() {
			t.Fatalf("by its bytes %+v, and in Base64 %+v", c, stored)
		}
	})
}

// Whatever blocks a tool gives, its result is JSON, and relabelling them is done in one go.
func FuzzBlock(f *testing.F) {
	f.Add("image", "image/png", "JVBE\nRi0=", "")
	f.Add("image_url", "", "", "data:text/plain;base64,aGk=")
	f.Add("file", "", "", "https://files.example/a.pdf?x")
	f.Fuzz(func(t *testing.T, kind, label, data, link string) {
		if !utf8.ValidString(kind + " " + label + " " + data + " " + link) {
			return
		}
		blocks := []wire.ContentBlock{{Type: kind, MimeType: label, Data: data, ImageURL: link}}
		once := media.Relabel(blocks)
		if twice := media.Relabel(once); !reflect.DeepEqual(once, twice) {
			t.Fatalf("once %+v, and twice %+v", once, twice)
		}
		for _, content := range []wire.JSON{"null", `"a"`, "[1]"} {
			if result, _ := media.Result(content, blocks); jsontext.Check(string(result)) != nil {
				t.Fatal(result)
			}
		}
	})
}
