package main

import (
	"context"
	"strings"

	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/wire"
)

// terminalLineBytes is where Linux cuts a typed line, without a word.
const terminalLineBytes = 4095

// conversation is a chat: one run for each message, all in one session.
type conversation struct {
	*app
	agent   *core.Agent
	options *core.Options
	past    *core.Session // with a store, only its id
	stop    stopSignals
	stored  bool
	typed   bool // someone is at the terminal
	begun   bool // the session has a run
	line    int  // how many were read from a pipe
}

func (a *app) chat([]string) error {
	return a.withSession(false, func(agent *core.Agent, session *core.Session, options *core.Options) (err error) {
		if options.RunID != "" {
			return usageError("each message of a chat is a run of its own, so --options cannot have a runId")
		}
		if session == nil {
			if session, err = core.NewSession(wire.SessionRef{TenantID: a.tenant}, nil); err != nil {
				return err
			}
		}
		stored := agent.Config().Archive != nil
		c := &conversation{app: a, agent: agent, options: options, past: session, stop: watchSignals(stored), stored: stored, typed: attended()}
		err = c.converse()
		if c.stored && c.begun && !a.quiet {
			a.note("To chat on: %s", a.commandLine("chat", "--session "+shellWord(session.ID)))
		}
		return err
	})
}

func (c *conversation) converse() error {
	if err := c.pickUp(); err != nil {
		if !c.typed {
			c.note("No line was sent.")
		}
		return err
	}
	for {
		message, err := c.nextMessage()
		if message == "" {
			return err
		}
		answered, err := c.turn(func() (*core.Run, error) { return c.agent.Start(c.past, message, c.options) })
		if err != nil {
			if !c.typed {
				c.note("The chat stopped at line %d. No later line was sent.", c.line)
			}
			return err
		}
		if answered {
			c.options.ContentBlocks = nil // the session has the files now
		}
	}
}

// pickUp says which conversation this is, and finishes the turn that it was left in.
func (c *conversation) pickUp() error {
	var last []core.RunInfo
	if c.stored {
		var err error
		if last, err = lastRun(c.stop.asked, c.agent.Config().Archive, c.tenant, c.past.ID); err != nil {
			return err
		}
	}
	c.begun = len(last) > 0
	switch {
	case !c.typed || c.quiet:
	case c.begun:
		c.note("Session %s goes on from %s. Ctrl-D ends the chat.", c.past.ID, describeTime(last[0].UpdatedAt))
	case c.stored:
		c.note("Session %s. Ctrl-D ends the chat.", c.past.ID)
	default:
		c.note("The config has no store, so this chat is not kept. Ctrl-D ends it.")
	}
	if !c.begun || finished(last[0]) {
		return nil
	}
	c.note("Run %s is %s, and goes on first.", last[0].RunID, describeState(last[0]))
	_, err := c.turn(func() (*core.Run, error) { return c.agent.Resume(last[0].RunID, nil, resumeOptions(c.options)) })
	return err
}

// nextMessage gives "" when the chat is to end.
func (c *conversation) nextMessage() (string, error) {
	for warned := false; c.stop.status() == nil && c.writeErr == nil; {
		lines := c.readMessage()
		switch {
		case lines == nil && c.typed && !warned && c.forgetInterrupt():
			warned = true
			c.note("Ctrl-C again, or Ctrl-D, ends the chat.")
			continue
		case lines == nil && c.stop.status() == nil:
			return "", c.input.err
		}
		message := strings.Join(lines, "\n")
		if strings.TrimSpace(message) == "" {
			continue
		}
		err := checkPrompt(message)
		if strings.Contains(message, "\x00") { // as in UTF-16 without its mark, in which redaction finds nothing
			err = usageError("the message has a NUL byte, so it was not sent")
		}
		for _, line := range lines {
			if c.typed && len(line) == terminalLineBytes {
				err = usageError("the terminal cuts a line at %d bytes, so this was not sent: break it into lines", terminalLineBytes)
			}
		}
		switch {
		case err == nil:
			return message, nil
		case !c.typed:
			return "", usageError("line %d is not UTF-8 text: give UTF-8, or UTF-16 with a byte order mark", c.line)
		}
		_ = c.reportError(err) // the chat goes on
	}
	return "", c.stop.status()
}

// readMessage gives a line of a pipe, or the lines that were typed or pasted together. It gives nil at a signal or the end.
func (c *conversation) readMessage() []string {
	if c.typed {
		if line, open := c.readLine(c.stop.asked, "> "); open {
			return append([]string{line}, c.input.typedAhead()...)
		}
	} else if line, open := c.input.next(c.stop.asked); open {
		c.line++
		return []string{line}
	}
	return nil
}

// turn drives one run, and reports whether the model answered at all. An error ends the chat.
func (c *conversation) turn(start func() (*core.Run, error)) (answered bool, err error) {
	result, err := c.attend(c.agent, c.options, c.stop, start)
	if c.midLine {
		c.print("\n")
	}
	if err != nil {
		err = c.reportError(err)
	}
	if result != nil {
		c.begun, answered = true, result.Status == core.Completed || result.Usage.OutputTokens > 0
		if !c.stored {
			c.past = result.Session()
		}
		if result.Status == core.Paused { // it lets no message in
			return answered, err
		}
	}
	c.forgetInterrupt()
	// After a failure, only a person can judge whether the next message still makes sense.
	if c.typed && c.stop.status() == nil {
		return answered, nil
	}
	return answered, err
}

// forgetInterrupt has a chat at a terminal go on after one Ctrl-C, and reports whether there was one.
func (c *conversation) forgetInterrupt() bool {
	if !c.typed || !c.stop.interrupted() || c.stop.forced.Err() != nil {
		return false
	}
	spent := c.stop
	c.stop = watchSignals(c.stored) // first, so that no signal finds the command unwatched
	spent.release()
	return true
}

// lastRun gives a session's newest run, if it has one.
func lastRun(ctx context.Context, archive *core.Archive, tenant, sessionID string) ([]core.RunInfo, error) {
	return archive.Runs(ctx, tenant, core.RunFilter{SessionID: sessionID, Page: core.Page{Limit: 1}})
}

func finished(run core.RunInfo) bool {
	return run.Status == core.Completed || run.Status == core.Failed
}
