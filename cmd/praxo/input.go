package main

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"strings"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/libpraxo/libpraxo/core/jsontext"
)

// typeAheadWait is how long the next line gets to arrive, if it was typed ahead or pasted with the last.
const typeAheadWait = 50 * time.Millisecond

// input is standard input by lines. A chat and its questions share it.
type input struct {
	lines chan string // nil until the first read, as a job in the background may not read
	err   error       // why lines was closed, if not for the input's end
}

func (in *input) start() <-chan string {
	if in.lines == nil {
		in.lines = make(chan string)
		go in.scan()
	}
	return in.lines
}

func (in *input) scan() {
	defer close(in.lines)
	buffered := bufio.NewReader(os.Stdin)
	first, err := buffered.Peek(1)
	if err != nil {
		if !errors.Is(err, io.EOF) {
			in.err = err
		}
		return
	}
	var text io.Reader = buffered
	// The decoder waits for three bytes, which a short first line does not have.
	if first[0] == 0xEF || first[0] >= 0xFE {
		text = transform.NewReader(buffered, unicode.BOMOverride(transform.Nop))
	}
	scanner, limit := bufio.NewScanner(text), jsontext.Limits{}.MaxBytes()
	scanner.Buffer(nil, limit)
	for scanner.Scan() {
		in.lines <- scanner.Text()
	}
	if in.err = scanner.Err(); errors.Is(in.err, bufio.ErrTooLong) {
		in.err = usageError("a line of the input is longer than %d bytes", limit)
	}
}

// next gives a line, unless the input or ctx ends first.
func (in *input) next(ctx context.Context) (line string, open bool) {
	select {
	case line, open = <-in.start():
	case <-ctx.Done():
	}
	return line, open
}

// typedAhead takes the lines that are there already.
func (in *input) typedAhead() (lines []string) {
	for {
		select {
		case line, open := <-in.start():
			if !open {
				return lines
			}
			lines = append(lines, line)
		case <-time.After(typeAheadWait):
			return lines
		}
	}
}

// readLine gives the line that is typed after a prompt, unless the input or ctx ends first.
func (c *console) readLine(ctx context.Context, prompt string) (line string, open bool) {
	c.ask(prompt)
	if line, open = c.input.next(ctx); !open {
		c.ask("\n")
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.asking, c.activity.since = false, time.Now()
	return line, open
}

// read is readLine for the answer to a question.
func (c *console) read(ctx context.Context, prompt string) (line string, open bool) {
	line, open = c.readLine(ctx, prompt)
	return strings.ToValidUTF8(strings.TrimSpace(line), "\uFFFD"), open
}

// dropTypeAhead keeps what was typed before a question was shown from answering it.
func (c *console) dropTypeAhead() { c.input.typedAhead() }

// confirm asks a question, to which anything but yes is no.
func (c *console) confirm(question string) bool {
	c.dropTypeAhead()
	line, _ := c.read(context.Background(), oneLine(question)+" [y/N]: ")
	line = strings.ToLower(line)
	return line == "y" || line == "yes"
}

// attended reports whether someone can be asked.
func attended() bool { return isTerminal(os.Stdin) && isTerminal(os.Stderr) }
