// Package lines reads lines of bounded length in linear time. A bufio.Scanner would search all of a long line
// again after each read, and keep its largest buffer.
package lines

import (
	"bytes"
	"fmt"
	"io"
	"unsafe"
)

// TooLong is the error for input past a limit, which it holds in bytes.
type TooLong int

func (limit TooLong) Error() string {
	return fmt.Sprintf("larger than the limit of %d bytes", int(limit))
}

// Reader cuts Source into lines that end in LF or CRLF.
type Reader struct {
	Source io.Reader
	Buffer []byte // for reading; a line may be longer
	Limit  int
	LoneCR bool // also ends a line

	unread  []byte
	toLF    int // how many of the unread bytes are known to hold no LF
	afterCR bool
	err     error
}

// Next gives a line without its end, or the rest of the input with an error. The next call may overwrite it.
func (r *Reader) Next() (line []byte, err error) {
	var parts [][]byte // of a line that is longer than Buffer, joined once so that it is not copied as it grows
	for searched := 0; ; {
		if r.afterCR && len(r.unread) > 0 {
			r.unread, r.afterCR = bytes.TrimPrefix(r.unread, []byte{'\n'}), false
		}
		r.toLF += indexOrEnd(r.unread[r.toLF:], '\n')
		end := r.toLF
		if r.LoneCR && end > 0 {
			end = searched + indexOrEnd(r.unread[searched:end], '\r')
		}
		if len(parts)*len(r.Buffer)+end > r.Limit {
			return nil, TooLong(r.Limit)
		}
		complete := end < len(r.unread)
		if line = r.unread[:end]; parts != nil && (complete || r.err != nil) {
			line = bytes.Join(append(parts, line), nil)
		}
		switch {
		case complete:
			r.afterCR, r.unread, r.toLF = r.unread[end] == '\r', r.unread[end+1:], max(r.toLF-end-1, 0)
			return bytes.TrimSuffix(line, []byte{'\r'}), nil
		case r.err != nil:
			r.unread, r.toLF = nil, 0
			return line, r.err
		case end == len(r.Buffer):
			parts, line = append(parts, bytes.Clone(line)), nil
		}
		searched = copy(r.Buffer, line)
		end, r.err = r.Source.Read(r.Buffer[searched:])
		r.unread, r.toLF = r.Buffer[:searched+end], searched
	}
}

// NextString is Next for a line that is to be kept.
func (r *Reader) NextString() (string, error) {
	line, err := r.Next()
	if len(line) > len(r.Buffer) { // it was joined for this call, and nothing else refers to it
		return unsafe.String(&line[0], len(line)), err
	}
	return string(line), err
}

func indexOrEnd(text []byte, b byte) int {
	if i := bytes.IndexByte(text, b); i >= 0 {
		return i
	}
	return len(text)
}
