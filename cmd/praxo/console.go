package main

import (
	"cmp"
	"fmt"
	"os"
	"strings"
	"sync"
	"text/tabwriter"
	"unicode"
	"unicode/utf16"

	json "github.com/goccy/go-json"
	"golang.org/x/term"

	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/wire"
)

// console is the only way to standard output and standard error, so that no text can steer a terminal.
type console struct {
	terminal    bool // standard output is one
	showsStatus bool
	input       input

	mu       sync.Mutex // the status line is drawn by a goroutine
	midLine  bool       // standard output stands after streamed text
	asking   bool       // standard error stands after a prompt
	activity statusLine
	writeErr error // the first failure to write to standard output
}

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

// print writes to standard output: safely to a terminal, and exactly to anything else.
func (c *console) print(text string) {
	if text == "" {
		return
	}
	if c.terminal {
		text = terminalSafe(text)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.activity.wipe()
	c.midLine = !strings.HasSuffix(text, "\n")
	_, err := os.Stdout.WriteString(text)
	c.writeErr = cmp.Or(c.writeErr, err)
}

// endLine ends the line that streamed text has left open on a terminal.
func (c *console) endLine() {
	if c.terminal && c.midLine {
		c.print("\n")
	}
}

// printLine writes one line for people. No value can add another, on a terminal or through a pager.
func (c *console) printLine(format string, args ...any) {
	c.print(oneLine(fmt.Sprintf(format, args...)) + "\n")
}

// printJSON writes one value on one line.
func (c *console) printJSON(text []byte) { c.printLine("%s", compact(wire.JSON(text))) }

// printValue is printJSON for a Go value.
func (c *console) printValue(value any) error {
	text, err := json.Marshal(value)
	if err == nil {
		c.printJSON(text)
	}
	return err
}

// printTable writes rows in columns.
func (c *console) printTable(rows [][]string) {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		for i, cell := range row {
			row[i] = oneLine(cell)
		}
		_, _ = fmt.Fprintln(table, strings.Join(row, "\t")) // a Builder never fails
	}
	_ = table.Flush()
	c.print(text.String())
}

// ask writes to standard error, and may leave the line open.
func (c *console) ask(text string) {
	c.endLine()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.activity.wipe()
	c.asking = !strings.HasSuffix(text, "\n")
	_, _ = os.Stderr.WriteString(terminalSafe(text)) // there is nowhere left to report a failure
}

// note writes one line to standard error.
func (c *console) note(format string, args ...any) {
	c.ask(oneLine(fmt.Sprintf(format, args...)) + "\n")
}

// printError reports a failure. Its further lines, which may be a server's, are indented.
func (c *console) printError(failure *fault.Error) {
	c.ask("praxo: " + strings.ReplaceAll(failure.Error(), "\n", "\n    ") + "\n")
}

// terminalSafe makes text safe for a terminal, and keeps its lines, its tabs and the joiners that scripts and emoji need.
func terminalSafe(text string) string {
	return escape(strings.ReplaceAll(text, "\r\n", "\n"), func(r rune) bool {
		return r != '\n' && r != '\t' && unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
	})
}

// oneLine makes text a single line in which every character can be seen.
func oneLine(text string) string {
	return escape(text, func(r rune) bool {
		return !unicode.IsPrint(r) || r > unicode.MaxASCII && unicode.In(r, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
	})
}

// escape writes the hidden characters as JSON does, so JSON keeps its value. Bad UTF-8 becomes U+FFFD.
func escape(text string, hidden func(rune) bool) string {
	var shown strings.Builder
	for _, r := range text {
		switch {
		case !hidden(r):
			shown.WriteRune(r)
		case r == '\n':
			shown.WriteString(`\n`)
		default:
			for _, unit := range utf16.AppendRune(nil, r) {
				fmt.Fprintf(&shown, `\u%04x`, unit)
			}
		}
	}
	return shown.String()
}
