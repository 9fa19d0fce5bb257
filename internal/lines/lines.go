// Package lines reads lines of bounded length in linear time. A bufio.Scanner would search all of a long line
// again after each read, and keep its largest buffer.
package lines

import (
	"bytes"
	"fmt"
	"io"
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
	var long bytes.Buffer // doubles, where append would copy a long line many times
	for {
		if r.afterCR && len(r.unread) > 0 {
			r.unread, r.afterCR = bytes.TrimPrefix(r.unread, []byte{'\n'}), false
		}
		r.toLF += indexOrEnd(r.unread[r.toLF:], '\n')
		end := r.toLF
		if r.LoneCR && end > 0 {
			end = indexOrEnd(r.unread[:end], '\r')
		}
		if long.Len()+end > r.Limit {
			return nil, TooLong(r.Limit)
		}
		complete := end < len(r.unread)
		if line = r.unread[:end]; !complete || long.Len() > 0 {
			long.Write(line)
			line = long.Bytes()
		}
		if complete {
			r.afterCR, r.unread, r.toLF = r.unread[end] == '\r', r.unread[end+1:], max(r.toLF-end-1, 0)
			return bytes.TrimSuffix(line, []byte{'\r'}), nil
		}
		if r.unread, r.toLF = nil, 0; r.err != nil {
			return line, r.err
		}
		end, r.err = r.Source.Read(r.Buffer)
		r.unread = r.Buffer[:end]
	}
}

func indexOrEnd(text []byte, b byte) int {
	if i := bytes.IndexByte(text, b); i >= 0 {
		return i
	}
	return len(text)
}
