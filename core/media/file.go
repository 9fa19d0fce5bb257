package media

import (
	"cmp"
	"encoding/base64"
	"path"
	"strings"

	"github.com/libpraxo/libpraxo/core/compact"
	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/wire"
)

const (
	// MaxFileBytes bounds a file. Every request of a conversation carries its files again.
	MaxFileBytes = 64 << 20
	maxNameBytes = 255
	anyImage     = "image/*"
)

// CheckSize refuses a file that is too large, before it has to be read or copied.
func CheckSize(name string, size int) error {
	if size > MaxFileBytes {
		return fault.New(fault.InvalidArgument, "%s has more than %d bytes, the limit for a file", cmp.Or(baseName(name), "the file"), MaxFileBytes)
	}
	return nil
}

// File makes the block of a file, for a run's ContentBlocks or a ToolResult's Blocks. The bytes decide what it is;
// mediaType, or else the name's extension, counts only where they do not tell. Both may be empty. Text becomes UTF-8,
// and a file that is labelled or named as text is refused unless DecodeText reads it.
// The mediaType "image/*" refuses anything but an image that a model can read.
func File(name, mediaType, data string) (wire.ContentBlock, error) {
	if err := CheckSize(name, len(data)); err != nil {
		return wire.ContentBlock{}, err
	}
	name = baseName(name)
	label := bareType(mediaType)
	if label == "" || label == unknownType { // what a browser says of any upload that it does not know
		label = typeByName(name)
	}
	block := wire.ContentBlock{Type: "file", Name: name, MimeType: cmp.Or(label, unknownType), Bytes: data}
	s := signatureOf(data)
	if label == anyImage && (s == nil || s.kind != Image) {
		return wire.ContentBlock{}, fault.New(fault.InvalidArgument, "%s is not a PNG, JPEG, GIF or WebP image", cmp.Or(name, "the file"))
	}
	if s != nil {
		if block.MimeType = s.mimeType; s.kind == Image {
			block.Type = "image"
		}
		return block, nil
	}
	// A browser on Windows labels a CSV file as Excel's, so the name counts too.
	switch text, err := DecodeText(data); {
	case (err != nil || text == "") && !isTextType(label) && !isTextType(typeByName(name)):
	case err != nil:
		return wire.ContentBlock{}, fault.New(fault.InvalidArgument, "%s: %v", cmp.Or(name, "a text file"), err)
	case text == "":
		return wire.ContentBlock{Type: "text", Text: "[" + cmp.Or(name, "the file") + " is empty]"}, nil
	default:
		if block.Bytes = text; !isTextType(label) {
			block.MimeType = "text/plain"
		}
	}
	return block, nil
}

// IsLink reports whether a text is an address that Link takes.
func IsLink(text string) bool {
	scheme, _, found := strings.Cut(strings.ToLower(text[:min(len(text), len("https:"))]), ":")
	return found && (scheme == "http" || scheme == "https" || scheme == "data")
}

// Link makes the block of a file that the model's server is to fetch, or of the file in a data: URL.
func Link(address string) (wire.ContentBlock, error) {
	rest, inline := strings.CutPrefix(address, "data:")
	if !inline {
		return wire.ContentBlock{Type: "image_url", ImageURL: address}, nil
	}
	label, encoded, found := strings.Cut(rest, ";base64,")
	data, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(encoded, "=\r\n"))
	if !found || err != nil {
		return wire.ContentBlock{}, fault.New(fault.InvalidArgument, "a data: URL must hold its file in Base64, after \";base64,\"")
	}
	return File("", label, string(data))
}

// baseName leaves out a name's folders, which are no model's business. An upload's may be those of Windows.
func baseName(name string) string {
	return compact.Cut(strings.ToValidUTF8(name[strings.LastIndexAny(name, `/\`)+1:], "\uFFFD"), maxNameBytes)
}

// typeByName leaves out the usual images, whose links need no type. Package mime's answer differs between machines.
func typeByName(name string) string {
	switch extension := strings.TrimPrefix(strings.ToLower(path.Ext(name)), "."); extension {
	case "txt", "log":
		return "text/plain"
	case "md":
		return "text/markdown"
	case "csv", "html", "xml":
		return "text/" + extension
	case "json", "pdf":
		return "application/" + extension
	case "mp3":
		return "audio/mpeg"
	case "m4a":
		return "audio/mp4"
	case "aac", "aiff", "flac", "ogg", "wav":
		return "audio/" + extension
	case "mp4", "webm", "mpeg":
		return "video/" + extension
	case "mov":
		return "video/quicktime"
	case "heic", "heif":
		return "image/" + extension
	}
	return ""
}
