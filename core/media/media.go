// Package media tells what a content block holds. It goes by the bytes: a label is often wrong, and a server that
// refuses a block would refuse every later request of the session.
package media

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/libpraxo/libpraxo/core/wire"
)

// Kind is the sort of content that decides how a block can be sent.
type Kind int

// The kinds of content.
const (
	Unknown  Kind = iota // no model reads it
	Text                 // the block's own Text
	TextFile             // text in Data or Bytes
	Image                // PNG, JPEG, GIF or WebP
	PDF
	Audio
)

// Content is what a block holds: Text, or a Link, or Data in standard Base64, or Bytes.
type Content struct {
	Kind     Kind
	MimeType string // by the bytes if they tell, else as labelled
	Text     string
	Link     string
	Data     string
	Bytes    string
	Name     string
}

const unknownType = "application/octet-stream"

// Inline reports whether the block has the file itself.
func (c Content) Inline() bool { return c.Data != "" || c.Bytes != "" }

// Size gives the length of an inline file.
func (c Content) Size() int { return len(c.Bytes) + len(strings.TrimRight(c.Data, "="))*3/4 }

type signature struct {
	start, mimeType string
	kind            Kind
}

// signatures lists how files begin. A ? stands for any byte.
var signatures = []signature{
	{"\x89PNG\r\n\x1a\n", "image/png", Image},
	{"\xff\xd8\xff", "image/jpeg", Image},
	{"GIF87a", "image/gif", Image},
	{"GIF89a", "image/gif", Image},
	{"RIFF????WEBP", "image/webp", Image},
	{"%PDF-", "application/pdf", PDF},
	{"RIFF????WAVE", "audio/wav", Audio},
	{"ID3\x02", "audio/mpeg", Audio},
	{"ID3\x03", "audio/mpeg", Audio},
	{"ID3\x04", "audio/mpeg", Audio},
	{"\xff\xfb", "audio/mpeg", Audio},
	{"\xff\xfa", "audio/mpeg", Audio},
	{"\xff\xe3", "audio/mpeg", Audio},
	{"\xff\xf3", "audio/mpeg", Audio},
	{"OggS\x00", "audio/ogg", Audio},
	{"fLaC", "audio/flac", Audio},
	{"????ftypM4A ", "audio/mp4", Audio},
	{"????ftypheic", "image/heic", Unknown},
	{"????ftypavif", "image/avif", Unknown},
	{"II*\x00", "image/tiff", Unknown},
	{"MM\x00*", "image/tiff", Unknown},
}

// Of tells what a block holds. It reads only the start of the data, unless that is labelled as text.
func Of(block wire.ContentBlock) Content {
	c := Content{MimeType: block.MimeType, Text: block.Text, Link: block.ImageURL, Data: block.Data, Bytes: block.Bytes, Name: block.Name}
	if rest, ok := strings.CutPrefix(cmp.Or(c.Link, c.Data), "data:"); ok {
		if parameters, data, ok := strings.Cut(rest, ";base64,"); ok {
			c.MimeType, c.Link, c.Data = cmp.Or(parameters, c.MimeType), "", data
		}
	}
	switch c.MimeType = bareType(c.MimeType); {
	case c.Link != "":
		c.Kind = linked(&c)
	case c.Inline():
		c.Kind = sniff(&c)
	case c.Text != "" || block.Type == "text":
		c.Kind = Text
	default:
		c.MimeType = cmp.Or(c.MimeType, block.Type)
	}
	return c
}

// linked takes a link for an image, as the block's key says, unless its label or its name says otherwise.
func linked(c *Content) Kind {
	if address, err := url.Parse(c.Link); err == nil && c.MimeType == "" {
		c.MimeType = typeByName(address.Path)
	}
	switch {
	case strings.HasPrefix(c.Link, "data:"):
		return Unknown
	case c.MimeType == "application/pdf":
		return PDF
	case strings.HasPrefix(c.MimeType, "audio/"):
		return Audio
	case c.MimeType == "" || strings.HasPrefix(c.MimeType, "image/"):
		return Image
	}
	return Unknown
}

// bareType gives a media type without its parameters.
func bareType(label string) string {
	label, _, _ = strings.Cut(strings.ToLower(label), ";")
	return strings.TrimSpace(label)
}

func sniff(c *Content) Kind {
	head, _ := base64.StdEncoding.DecodeString(c.Data[:min(len(c.Data), 24)]) // what precedes a mistake still counts
	if s := signatureOf(cmp.Or(c.Bytes, string(head))); s != nil {
		c.MimeType = s.mimeType
		return s.kind
	}
	if isTextType(c.MimeType) {
		decoded, err := base64.StdEncoding.DecodeString(c.Data)
		if text, notText := DecodeText(cmp.Or(c.Bytes, string(decoded))); err == nil && notText == nil && text != "" {
			c.Text = framed(c.Name, text)
			return TextFile
		}
	}
	return Unknown
}

func signatureOf(data string) *signature {
	for i := range signatures {
		if startsLike(data, signatures[i].start) {
			return &signatures[i]
		}
	}
	return nil
}

func startsLike(head, start string) bool {
	for i := range len(start) {
		if i >= len(head) || start[i] != '?' && start[i] != head[i] {
			return false
		}
	}
	return true
}

// Note gives the words that stand in for content that a model is not sent.
func (c Content) Note() string {
	what := c.Title()
	if c.Inline() {
		what += fmt.Sprintf(", %d bytes", c.Size())
	}
	return fmt.Sprintf("[an attachment (%.400s) was left out: this model cannot read it]", what)
}

// Relabel gives blocks whose labels agree with their bytes, and whose Base64 has no line breaks.
func Relabel(blocks []wire.ContentBlock) []wire.ContentBlock {
	blocks = slices.Clone(blocks)
	for i := range blocks {
		block := &blocks[i]
		if block.Bytes != "" { // File has labelled it
			continue
		}
		block.Data = strings.ReplaceAll(strings.ReplaceAll(block.Data, "\n", ""), "\r", "")
		c := Of(*block)
		if c.Data == "" || c.Kind == Unknown || c.Kind == TextFile {
			continue
		}
		if block.Data == "" {
			block.ImageURL = "data:" + c.MimeType + ";base64," + c.Data
		}
		if block.Data != "" || block.MimeType != "" {
			block.MimeType = c.MimeType
		}
		if c.Kind != Image && strings.HasPrefix(block.Type, "image") {
			*block = wire.ContentBlock{Type: "file", Text: block.Text, Data: c.Data, MimeType: c.MimeType, Name: c.Name}
		}
	}
	return blocks
}
