package mcp

import (
	"cmp"
	"encoding/base64"
	"io"
	"strings"

	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/core/media"
	"github.com/libpraxo/libpraxo/core/wire"
)

const (
	// minGuessedBytes keeps a word or an id from passing for Base64 where the protocol does not promise a file.
	minGuessedBytes = 128
	repeatedFile    = `"[the same attachment as above]"`
)

// files takes the Base64 out of one result.
type files struct {
	blocks []wire.ContentBlock
	taken  map[string]bool // the data of each file so far
}

// fromItem gives a content item without its file, if it has one.
func (f *files) fromItem(item string) string {
	fields := members(item)
	kind := jsontext.Unquote(fields["type"])
	switch {
	case isString(fields["data"]) && (kind == "image" || kind == "audio" || looksEncoded(fields["data"])):
		return f.take(item, "data")
	case isString(fields["blob"]):
		return f.take(item, "blob")
	case isString(members(fields["resource"])["blob"]):
		return mapMembers(item, func(key, value string) string {
			if key == "resource" {
				return f.take(value, "blob")
			}
			return value
		})
	}
	return f.fromValue(item)
}

// fromValue gives any JSON without the files that were taken already, and without those that name their type.
func (f *files) fromValue(value string) string {
	if value == "" || len(f.taken) == 0 && !strings.Contains(value, `"mimeType"`) {
		return value
	}
	switch value[0] {
	case '"':
		if f.has(value) {
			return repeatedFile
		}
	case '[':
		var elements []string
		for element := range jsontext.Elements(value) {
			elements = append(elements, f.fromValue(element))
		}
		return "[" + strings.Join(elements, ",") + "]"
	case '{':
		fields := members(value)
		for _, key := range []string{"data", "blob"} {
			if isString(fields["mimeType"]) && looksEncoded(fields[key]) && !f.has(fields[key]) {
				return f.take(value, key)
			}
		}
		return mapMembers(value, func(_, member string) string { return f.fromValue(member) })
	}
	return value
}

func (f *files) has(value string) bool { return f.taken[read(value, "").Data] }

// take gives an object without the file under dataKey. An image, a PDF or audio becomes a block, and text is decoded.
// Anything else leaves a note.
func (f *files) take(object, dataKey string) string {
	fields := members(object)
	file := read(fields[dataKey], jsontext.Unquote(fields["mimeType"]))
	if file.Data != "" {
		f.taken[file.Data] = true
	}
	block, ok := decode(file)
	if ok {
		file = media.Of(block)
	}
	var kept []string
	for key, value := range jsontext.Members(object) {
		if key != dataKey && key != "mimeType" {
			kept = append(kept, jsontext.Quote(key)+":"+value)
		}
	}
	kept = append(kept, `"mimeType":`+jsontext.Quote(cmp.Or(file.MimeType, "application/octet-stream")))
	switch {
	case file.Kind == media.TextFile:
		kept = append(kept, `"text":`+jsontext.Quote(file.Text))
	case ok && file.Kind != media.Unknown:
		f.blocks = append(f.blocks, block)
	default:
		kept = append(kept, `"note":`+jsontext.Quote(file.Note()))
	}
	return "{" + strings.Join(kept, ",") + "}"
}

// read gives what a JSON string of Base64 holds. Some encoders break it into lines, which providers refuse.
func read(value, mimeType string) media.Content {
	data := strings.ReplaceAll(strings.ReplaceAll(jsontext.Unquote(value), "\n", ""), "\r", "")
	return media.Of(wire.ContentBlock{Data: data, MimeType: mimeType})
}

// decode gives a file's block, unless it is empty, broken or too large.
func decode(file media.Content) (block wire.ContentBlock, ok bool) {
	data, err := base64.StdEncoding.DecodeString(file.Data)
	if err != nil || len(data) == 0 {
		return block, false
	}
	block, err = media.File("", file.MimeType, string(data))
	return block, err == nil
}

func looksEncoded(value string) bool {
	return isString(value) && len(value) >= minGuessedBytes && isBase64(read(value, "").Data)
}

func isBase64(data string) bool {
	_, err := io.Copy(io.Discard, base64.NewDecoder(base64.StdEncoding, strings.NewReader(data)))
	return err == nil
}

func mapMembers(object string, change func(key, value string) string) string {
	var changed []string
	for key, value := range jsontext.Members(object) {
		changed = append(changed, jsontext.Quote(key)+":"+change(key, value))
	}
	return "{" + strings.Join(changed, ",") + "}"
}
