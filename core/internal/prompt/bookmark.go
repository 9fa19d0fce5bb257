package prompt

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"strconv"
	"strings"

	"github.com/libpraxo/libpraxo/core/compact"
	"github.com/libpraxo/libpraxo/core/jsontext"
)

// longestNote is the most bytes that follow a part of a result, to say where it goes on.
const longestNote = 120

// Bookmark names a place in the text of a result. A call's id would not do: servers repeat theirs from turn to turn,
// and a provider may show the model another.
type Bookmark struct {
	Call, Text string // checksums, of the call's id and of the redacted text
	Offset     int
}

const checksumLetters = 6

// Checksum gives letters alone, which no rule of redaction takes for a number.
func Checksum(text string) string {
	letters, sum := make([]byte, checksumLetters), crc32.ChecksumIEEE([]byte(text))
	for i := range letters {
		letters[i], sum = 'a'+byte(sum%26), sum/26
	}
	return string(letters)
}

// ReadBookmark reads the id of a note.
func ReadBookmark(id string) (b Bookmark, ok bool) {
	sums, offset, _ := strings.Cut(id, "-")
	if len(sums) != 2*checksumLetters {
		return b, false
	}
	b.Offset, _ = strconv.Atoi(offset)
	b.Call, b.Text = sums[:checksumLetters], sums[checksumLetters:]
	return b, b.Offset >= 0
}

// Invitation gives the end of a note that invites a model to go on from the bookmark.
func (b Bookmark) Invitation() string {
	return fmt.Sprintf("to read on, use the id %s%s-%d", b.Call, b.Text, b.Offset)
}

// ResultText gives the text that offsets count in: that of a JSON string, or else the content as it is.
func ResultText(content string) string {
	if strings.HasPrefix(content, `"`) && jsontext.Check(content) == nil {
		return jsontext.Unquote(jsontext.Trim(content))
	}
	return content
}

// PageBytes gives how much of a result to read at once, so that neither the view nor the budget cuts it again.
func (w *Window) PageBytes() int {
	const share = 4 // of the budget
	size := w.View.MaxResult
	if budget := cmp.Or(w.budget, w.MaxTokens); budget > 0 {
		size = min(size, budget/share*compact.BytesPerToken)
	}
	return size
}
