package main

import (
	"context"
	"strings"

	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/wire"
)

func (a *app) transcript(arguments []string) error {
	return a.withArchive(func(ctx context.Context, archive *core.Archive) error {
		id, err := a.findSession(ctx, archive, arguments[0], toLook)
		if err != nil {
			return err
		}
		entries, err := a.messagesOf(ctx, archive, id)
		if err != nil {
			return err
		}
		if a.json {
			a.printJSON(wire.AppendList(nil, entries, (*wire.Entry).AppendJSON))
			return nil
		}
		tools := map[string]string{} // by the id of the call
		for _, entry := range entries {
			a.printMessage(&entry.Message, tools)
		}
		return nil
	})
}

// messagesOf gives a session's messages with those of its unfinished run, which it gets only when that ends.
func (a *app) messagesOf(ctx context.Context, archive *core.Archive, sessionID string) (entries []*wire.Entry, err error) {
	last, err := lastRun(ctx, archive, a.tenant, sessionID)
	if err != nil {
		return nil, err
	}
	if len(last) > 0 && !finished(last[0]) {
		a.note("The last turn is not over: run %s is %s.", last[0].RunID, describeState(last[0]))
		return archive.Messages(ctx, a.tenant, last[0].RunID)
	}
	session, err := archive.LoadSession(ctx, a.tenant, sessionID)
	if err != nil {
		return nil, err
	}
	for _, message := range session.Messages() {
		entries = append(entries, &wire.Entry{Message: message})
	}
	return entries, nil
}

func (a *app) printMessage(message *wire.Message, tools map[string]string) {
	const speakerWidth = 10
	brief := shorten
	if a.full {
		brief = func(text string) string { return text }
	}
	files := describeList("files", fileNames(message))
	if message.Role == wire.Tool {
		if message.EditedArguments != "" {
			a.printLine("%-*s%s", speakerWidth, "edited", brief(describeCall(tools[message.ToolID], message.EditedArguments)))
		}
		a.printLine("%-*s%s %s%s", speakerWidth, resultWord(message.IsError), tools[message.ToolID], brief(compact(wire.JSON(message.Content))), files)
		return
	}
	speaker := message.Role
	if message.Synthetic && speaker == wire.User {
		speaker = "praxo"
	}
	var blocks []string
	for _, block := range message.ContentBlocks {
		if block.Type == "text" && block.Text != message.Content {
			blocks = append(blocks, "\n"+brief(block.Text))
		}
	}
	// Further lines are indented, so that no text can pass for another speaker's.
	for line := range strings.Lines(terminalSafe(strings.TrimLeft(message.Content+strings.Join(blocks, "")+oneLine(files), "\n"))) {
		head := oneLine(speaker)
		a.print(head + strings.Repeat(" ", max(1, speakerWidth-len(head))) + strings.TrimSuffix(line, "\n") + "\n")
		speaker = ""
	}
	for _, call := range message.ToolCalls {
		tools[call.ID] = call.Name
		a.printLine("%-*s%s", speakerWidth, "call", brief(describeCall(call.Name, call.Arguments)))
	}
}
