package main

import (
	"os"
	"strings"
	"sync"
	"time"

	"github.com/libpraxo/libpraxo/core"
)

// firstTextDelay is how long the first text waits. A stream that breaks at its start is retried unseen.
const firstTextDelay = 300 * time.Millisecond

// pipe writes the answer to a standard output that is no terminal. There, text cannot be taken back.
type pipe struct {
	*console
	mu      sync.Mutex
	text    strings.Builder // of the turn
	written int             // how much of that
	timer   *time.Timer
	stopped bool // nothing more is written before the end
}

// streamsToPipe reports whether someone reads along, and all the model's text is its answer: no remark before a
// tool call, and no draft of structured output.
func streamsToPipe(agent *core.Agent, options *core.Options) bool {
	info, err := os.Stdout.Stat()
	return err == nil && !info.Mode().IsRegular() && !agent.HasTools() &&
		agent.Config().StructuredOutput == nil && options.StructuredOutput == nil
}

func (p *pipe) show(part *core.Part) {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case p.stopped:
	case part.Type == "text":
		if p.text.Write(part.Text); p.written > 0 {
			p.flush()
		} else if p.timer == nil {
			p.timer = time.AfterFunc(firstTextDelay, p.begin)
		}
	case part.Type == "discard" && p.written > 0:
		p.stopped = true
	case part.Type == "discard" && p.timer != nil:
		p.timer.Stop()
		p.timer = nil
		p.text.Reset()
	}
}

func (p *pipe) begin() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.stopped {
		p.flush()
	}
}

func (p *pipe) flush() {
	p.print(p.text.String()[p.written:])
	p.written = p.text.Len()
}

// stop ends the streaming, and gives what was written.
func (p *pipe) stop() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.stopped = true
	return p.text.String()[:p.written]
}

// finish writes the rest of the answer. It fails if the answer does not begin with what was written.
func (p *pipe) finish(answer string) error {
	rest, continues := strings.CutPrefix(answer, p.stop())
	if continues {
		p.print(rest)
		return nil
	}
	p.print("\n" + answer)
	p.note("praxo: the model started again, so withdrawn text stands before the answer; --json or a file gets the answer alone")
	return exitStatus(exitFailed)
}
