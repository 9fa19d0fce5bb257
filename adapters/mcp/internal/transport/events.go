package transport

import (
	"encoding/json"
	"io"
	"strings"

	"github.com/libpraxo/libpraxo/internal/lines"
)

const byteOrderMark = "\uFEFF"

// events passes on a stream of server-sent events, whole events only, each with its data rewritten.
// The other fields stay as they are, since the SDK resumes a stream by its id and retry.
type events struct {
	input   lines.Reader
	rewrite func(data string) string
	unread  string
	begun   bool
}

func newEvents(stream io.Reader, limit int, rewrite func(string) string) *events {
	return &events{input: lines.Reader{Source: stream, Buffer: make([]byte, 4<<10), Limit: limit, LoneCR: true}, rewrite: rewrite}
}

func (e *events) Read(p []byte) (n int, err error) {
	if e.unread == "" {
		if e.unread, err = e.next(); err != nil {
			return 0, err
		}
	}
	n = copy(p, e.unread)
	e.unread = e.unread[n:]
	return n, nil
}

func (e *events) next() (string, error) {
	var fields strings.Builder
	var data []string
	for size, tooLong := 0, lines.TooLong(e.input.Limit); ; {
		line, err := e.input.NextString()
		if size += len(line) + 1; size > e.input.Limit || err == tooLong {
			return "", tooLong
		}
		if !e.begun {
			line, e.begun = strings.TrimLeft(line, byteOrderMark), true
		}
		if value, ok := strings.CutPrefix(line, "data:"); ok {
			data = append(data, strings.TrimPrefix(value, " "))
		} else if line != "" {
			fields.WriteString(line + "\n")
		}
		if err == nil && line != "" {
			continue
		}
		message := strings.Join(data, "\n")
		// Some servers leave out the blank line after their last event.
		if err != nil && !json.Valid([]byte(message)) {
			return "", err
		}
		if message != "" {
			for i, one := range unbatch(message) {
				if i > 0 {
					fields.WriteString("\n")
				}
				fields.WriteString("data: " + strings.ReplaceAll(e.rewrite(one), "\n", "\ndata: ") + "\n")
			}
		}
		return fields.String() + "\n", nil
	}
}
