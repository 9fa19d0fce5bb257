package main

import (
	"fmt"
	"os"
	"strings"
	"time"

	"golang.org/x/term"
)

// statusDelay is how long the command is silent before it says what it is doing.
const statusDelay = time.Second

// statusLine is the line on a terminal that says what takes so long. Any other output wipes it.
type statusLine struct {
	text    string    // "" while nothing is being done
	since   time.Time // of the last output, or the start of the work
	drawn   int       // the columns that it takes up now
	ticking bool
}

// doing names the work that goes on from now, or with "" ends it.
func (c *console) doing(text string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.activity.text == "" || text == "" {
		c.activity.wipe()
	}
	c.activity.text = text
	if text != "" && c.showsStatus && !c.activity.ticking {
		c.activity.ticking = true
		go func() {
			for range time.Tick(statusDelay / 2) {
				c.drawStatus()
			}
		}()
	}
}

func (c *console) drawStatus() {
	c.mu.Lock()
	defer c.mu.Unlock()
	s := &c.activity
	waited := time.Since(s.since)
	if s.text == "" || waited < statusDelay || c.midLine || c.asking || !inForeground() {
		return
	}
	// In ASCII a byte is a column, and a line that does not wrap can be wiped.
	quoted := fmt.Sprintf("%+q", s.text)
	line := fmt.Sprintf("%-*s", s.drawn, fmt.Sprintf("%s... %s", quoted[1:len(quoted)-1], waited.Truncate(time.Second)))
	if width, _, err := term.GetSize(int(os.Stderr.Fd())); err == nil && width > 1 {
		line = line[:min(len(line), width-1)]
	}
	s.drawn = len(line)
	_, _ = os.Stderr.WriteString("\r" + line) // there is nowhere left to report a failure
}

func (s *statusLine) wipe() {
	if s.drawn > 0 {
		_, _ = os.Stderr.WriteString("\r" + strings.Repeat(" ", s.drawn) + "\r") // as above
	}
	s.drawn, s.since = 0, time.Now()
}
