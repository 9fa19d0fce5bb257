package mcp

import (
	"bufio"
	"errors"
	"fmt"
	"strings"
)

// tooLarge is a message past the limit, in bytes, that it holds.
type tooLarge int

func (limit tooLarge) Error() string {
	return fmt.Sprintf("larger than the limit of %d bytes", int(limit))
}

// readLine gives a line with its end, or the rest of the input with an error. A bufio.Scanner would search
// the whole of a long line again after each read.
func readLine(reader *bufio.Reader, limit int) (string, error) {
	var line strings.Builder
	for {
		part, err := reader.ReadSlice('\n')
		if line.Len()+len(part) > limit {
			return "", tooLarge(limit)
		}
		line.Grow(len(part)) // doubles, where Write alone would copy a long line many times
		line.Write(part)
		if !errors.Is(err, bufio.ErrBufferFull) {
			return line.String(), err
		}
	}
}
