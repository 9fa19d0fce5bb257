package builtin

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/libpraxo/libpraxo/core/compact"
	"github.com/libpraxo/libpraxo/core/internal/machine"
	"github.com/libpraxo/libpraxo/core/internal/port"
	"github.com/libpraxo/libpraxo/core/internal/prompt"
	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/core/wire"
)

const (
	excerptMargin = 160 // bytes on each side of a match
	mostExcerpts  = 20
)

// ReadResult gives the tool that reads on in a result that was cut.
func ReadResult() *port.Tool {
	return newTool("read_result", "Read on in a tool's result that was truncated, or search all of it.",
		`{"type":"object","properties":{"id":{"type":"string","description":"From the note at the end of the part that you were shown."},`+
			`"offset":{"type":"integer","minimum":0,"description":"The byte to start at. Leave it out to go on from the note, or to search it all."},`+
			`"query":{"type":"string","description":"A word or exact phrase, in any case. Gives the passages that have it."}},"required":["id"]}`,
		reader{})
}

type reader struct{ unbound }

// Bind gives the reading of a scope's own conversation, which has each result as the hooks left it.
func (reader) Bind(scope *machine.Scope) port.Invoker {
	messages, pageBytes := scope.Readable()
	return reading{messages, scope.View, max(pageBytes, utf8.UTFMax)}
}

type reading struct {
	messages  []*wire.Entry
	view      *prompt.View
	pageBytes int
}

// whole is all of a result as a model may see it. It is redacted before it is cut or searched: half an address would no
// longer be recognised, and a match would tell what is behind a marker.
type whole struct {
	text  string
	start prompt.Bookmark
}

func (r reading) Invoke(_ context.Context, call *port.Call) (port.ToolResult, error) {
	result, offset, problem := r.find(strings.TrimSpace(argument(call, "id")))
	if problem != "" {
		return port.ErrorResult(problem), nil
	}
	query := argument(call, "query")
	if query != "" {
		offset = 0
	}
	if given := argument(call, "offset"); given != "" {
		number, _ := strconv.ParseFloat(given, 64) // an integer may be written 1e3
		offset = int(min(number, float64(len(result.text)+1)))
	}
	if offset > len(result.text) {
		return port.ErrorResult(fmt.Sprintf("the offset is past the end: the result has %d bytes", len(result.text))), nil
	}
	if offset = len(compact.Cut(result.text, offset)); query == "" {
		return textResult(result.page(offset, r.pageBytes)), nil
	}
	if r.view.RestoresFor(call.Name) { // the text has the marker that the model wrote
		query = r.view.Text(query)
	}
	return textResult(result.search(query, offset, r.pageBytes)), nil
}

// find takes a bookmark, or the id of a call if only one result has it.
func (r reading) find(id string) (result *whole, offset int, problem string) {
	mark, marked := prompt.ReadBookmark(id)
	var called []*wire.Entry
	for _, e := range slices.Backward(r.messages) {
		switch {
		case e.Role != wire.Tool:
		case e.ToolID == id:
			called = append(called, e)
		case marked && prompt.Checksum(e.ToolID) == mark.Call:
			if result := r.whole(e); result.start.Text == mark.Text {
				return result, mark.Offset, ""
			}
		}
	}
	if len(called) != 1 {
		return nil, 0, fmt.Sprintf("%.80q is not the id of one result: copy the id from the note at the end of the truncated result", id)
	}
	return r.whole(called[0]), 0, ""
}

// wholeKey is the Memo key of a whole, on the message as the view shows it.
type wholeKey struct{}

func (r reading) whole(e *wire.Entry) *whole {
	return wire.Memoize(&r.view.Entry(e).Memo, wholeKey{}, func() *whole {
		text := prompt.ResultText(r.view.Redact(e.Message).Content)
		return &whole{text, prompt.Bookmark{Call: prompt.Checksum(e.ToolID), Text: prompt.Checksum(text)}}
	})
}

func (w *whole) page(offset, size int) string {
	shown, next, then := compact.Cut(w.text[offset:], size), w.start, "that is the end"
	if next.Offset = offset + len(shown); next.Offset < len(w.text) {
		then = next.Invitation()
	}
	return fmt.Sprintf("%s\n[bytes %d to %d of %d shown; %s]", shown, offset, next.Offset, len(w.text), then)
}

// search gives the passages from an offset on that have the query, as many as fit in size.
func (w *whole) search(query string, offset, size int) string {
	text, needle := lower(w.text), lower(query)
	for _, escaped := range escapings(query) {
		if !strings.Contains(text[offset:], needle) {
			needle = lower(escaped)
		}
	}
	var out strings.Builder
	margin := min(excerptMargin, size/4)
	for count := 0; ; count++ {
		i := strings.Index(text[offset:], needle)
		switch {
		case i < 0 && count == 0:
			return "[no match; a query is one word or an exact phrase]"
		case i < 0:
			return out.String() + "[no more matches]"
		}
		start := len(compact.Cut(w.text, max(offset+i-margin, 0)))
		passage := compact.Cut(w.text[start:], min(offset+i-start+len(needle)+margin, size))
		excerpt := fmt.Sprintf("[from offset %d]\n%s\n", start, passage)
		if count == mostExcerpts || count > 0 && out.Len()+len(excerpt) > size {
			return fmt.Sprintf("%s[matches left: %d; to see them, search from offset %d]", &out, strings.Count(text[offset:], needle), offset+i)
		}
		// A match that the passage has whole is not shown again.
		out.WriteString(excerpt)
		offset = max(offset+i+len(needle), start+len(passage)-len(needle)+1)
	}
}

// lower keeps each character's length, so that offsets hold for the text as it was.
func lower(text string) string {
	return strings.Map(func(c rune) rune {
		if small := unicode.ToLower(c); utf8.RuneLen(small) == utf8.RuneLen(c) {
			return small
		}
		return c
	}, text)
}

// escapings gives the ways in which a result that is JSON may spell a text.
func escapings(text string) []string {
	quoted := jsontext.Quote(text)
	quoted = quoted[1 : len(quoted)-1]
	var ascii []byte
	for _, unit := range utf16.Encode([]rune(quoted)) {
		if unit < utf8.RuneSelf {
			ascii = append(ascii, byte(unit))
		} else {
			ascii = fmt.Appendf(ascii, `\u%04x`, unit)
		}
	}
	return []string{quoted, string(ascii)}
}
