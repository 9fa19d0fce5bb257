package transport

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"

	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/internal/lines"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

const pipeBytes = 64 << 10

// stdio is the SDK's Transport and Connection to a process. SDK fault: its own gives up at a stray line on stdout,
// and cannot cancel a write to a server that has stopped reading.
type stdio struct {
	process  *process
	input    lines.Reader
	batch    []string // what is left of the last line
	outgoing chan []byte
	waiting  sync.Map // *exchange by the JSON text of its request's id
}

func (d *Dialer) newStdio(process *process) *stdio {
	c := &stdio{
		process:  process,
		input:    lines.Reader{Source: process.stdout, Buffer: make([]byte, pipeBytes), Limit: d.Limits.MaxBytes()},
		outgoing: make(chan []byte),
	}
	fault.Go(c.writeLines, d.OnPanic)
	return c
}

func (c *stdio) Connect(context.Context) (sdk.Connection, error) { return c, nil }

func (c *stdio) SessionID() string { return "" }

func (c *stdio) Close() error {
	c.process.stop()
	return c.process.stdout.Close()
}

func (c *stdio) Write(ctx context.Context, message jsonrpc.Message) error {
	line, err := jsonrpc.EncodeMessage(message)
	if err != nil {
		return err
	}
	e := exchangeOf(ctx)
	request, _ := message.(*jsonrpc.Request)
	awaited := e != nil && request != nil && request.IsCall()
	if awaited {
		number, _ := request.ID.Raw().(int64)
		id := strconv.FormatInt(number, 10)
		e.answered.Store(false)
		c.waiting.Store(id, e)
		context.AfterFunc(ctx, func() { c.waiting.Delete(id) })
	}
	select {
	case c.outgoing <- append(line, '\n'):
		if awaited {
			e.delivered.Store(true)
		}
		return nil
	case <-ctx.Done():
		return ctx.Err()
	case <-c.process.stopping:
		return c.process.ending()
	}
}

// writeLines finishes each line that it begins, whatever becomes of the call.
func (c *stdio) writeLines() {
	for {
		select {
		case line := <-c.outgoing:
			if _, err := c.process.stdin.Write(line); err != nil {
				c.process.stop()
				return
			}
		case <-c.process.stopping:
			return
		}
	}
}

func (c *stdio) Read(context.Context) (_ jsonrpc.Message, err error) {
	defer fault.Recover(&err)
	for {
		for len(c.batch) > 0 {
			text := c.batch[0]
			c.batch[0], c.batch = "", c.batch[1:]
			if message := c.decode(text); message != nil {
				return message, nil
			}
			// Servers print banners and logs here by mistake. They may explain a failure.
			_, _ = fmt.Fprintf(c.process.stderr, "%s\n", text)
		}
		line, err := c.input.NextString()
		if _, ok := errors.AsType[lines.TooLong](err); ok {
			return nil, fmt.Errorf("it sent a message %w", err)
		}
		if err != nil && line == "" {
			return nil, c.process.ending()
		}
		c.batch = unbatch(strings.TrimPrefix(line, byteOrderMark))
	}
}

// decode gives nil for a line that is no message.
func (c *stdio) decode(line string) jsonrpc.Message {
	if head := parseEnvelope(line); head.response {
		if e, ok := c.waiting.LoadAndDelete(head.id); ok {
			line = e.(*exchange).take(line, head)
		}
	}
	message, err := jsonrpc.DecodeMessage([]byte(line))
	if err != nil {
		return nil
	}
	return message
}
