package mcp

import (
	"bufio"
	"encoding/json"
	"errors"
	"io"
	"strings"
)

// events passes on a stream of server-sent events, whole events only, each with its data rewritten.
// The other fields stay as they are, since the SDK resumes a stream by its id and retry.
type events struct {
	lines   *bufio.Reader
	limit   int
	rewrite func(data string) string
	unread  string
}

func newEvents(stream io.Reader, limit int, rewrite func(string) string) *events {
	return &events{lines: bufio.NewReader(stream), limit: limit, rewrite: rewrite}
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
	for room := e.limit; ; {
		line, err := readLine(e.lines, room)
		if _, ok := errors.AsType[tooLarge](err); ok {
			return "", tooLarge(e.limit)
		}
		room -= len(line)
		line = strings.TrimRight(line, "\r\n")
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
			fields.WriteString("data: " + strings.ReplaceAll(e.rewrite(message), "\n", "\ndata: ") + "\n")
		}
		return fields.String() + "\n", nil
	}
}
