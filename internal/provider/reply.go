package provider

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"sync"

	json "github.com/goccy/go-json"

	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/wire"
	"github.com/libpraxo/libpraxo/internal/lines"
)

// streamFactor is how many times the size limit a stream may be, since most of it is framing.
const streamFactor = 4

const byteOrderMark = "\xef\xbb\xbf"

type readBuffer [16 << 10]byte

var readBuffers = sync.Pool{New: func() any { return new(readBuffer) }}

// reply reads a body of status 200 as what it is, JSON or an event stream, whatever was asked for or declared.
type reply struct {
	turn   *Turn
	reader Reader
	stream core.Stream
	limit  int // bytes of a whole reply, of an event, and of what the turn holds
}

func (r *reply) read(body io.Reader) error {
	buffer := readBuffers.Get().(*readBuffer)
	defer readBuffers.Put(buffer)
	var start []byte
	var err error
	for skipped := 0; len(start) == 0; {
		if err != nil {
			return r.ended(err)
		}
		if skipped > r.limit {
			return r.tooLarge()
		}
		var n int
		n, err = body.Read(buffer[:])
		skipped += n
		// A byte order mark is skipped byte by byte, since a read may end inside it. Gateways send spaces to keep a connection alive.
		for start = buffer[:n]; len(start) > 0 && bytes.IndexByte([]byte(byteOrderMark+" \t\r\n"), start[0]) >= 0; {
			start = start[1:]
		}
	}
	if start[0] == '{' || start[0] == '[' {
		return r.readWhole(start, err, body)
	}
	r.turn.deltas.stream = r.stream
	events := eventParser{sink: r}
	// start lies in buffer, and is the first thing read into it again.
	input := lines.Reader{Source: io.MultiReader(bytes.NewReader(start), body), Buffer: buffer[:], Limit: r.limit, LoneCR: true}
	total := 0
	for err = nil; err == nil; {
		var line []byte
		line, err = input.Next()
		if total += len(line) + 1; err == lines.TooLong(r.limit) || total/streamFactor > r.limit {
			return r.tooLarge()
		}
		if err == nil || len(line) > 0 {
			if failed := events.line(line); failed != nil {
				return r.stopped(failed)
			}
		}
	}
	if failed := events.end(); failed != nil {
		return r.stopped(failed)
	}
	if err == io.EOF && !events.seen {
		return Broken("the reply is not JSON and has no event; check baseUrl")
	}
	// Once the turn is complete, a break can lose only its counts.
	r.turn.cut = events.seen && (r.turn.Finish == "" && !r.turn.Counted || err != io.EOF && r.turn.Usage == wire.Usage{})
	return r.ended(err)
}

// readWhole reads a JSON body. text is its start, which came with err.
func (r *reply) readWhole(text []byte, err error, body io.Reader) error {
	if err == nil {
		text, err = io.ReadAll(io.LimitReader(io.MultiReader(bytes.NewReader(text), body), int64(r.limit)+1))
	}
	if len(text) > r.limit {
		return r.tooLarge()
	}
	if err != nil && err != io.EOF {
		return err
	}
	whole := parse(text)
	switch {
	case whole.IsObject():
		err = r.reader.Whole(whole)
		r.turn.Finish = cmp.Or(r.turn.Finish, wire.FinishStop) // a body that parses was not cut
		return err
	case whole.IsArray(): // how Gemini streams when a gateway drops alt=sse
		for event := range whole.Elements() {
			if err := r.event(event); err != nil {
				return r.stopped(err)
			}
		}
		return r.ended(io.EOF)
	}
	return Broken("the reply is cut off or is not JSON")
}

// errEnded stops the reading of a stream that has no more to say.
var errEnded = errors.New("the stream has ended")

// event takes the data of one event.
func (r *reply) event(data Value) error {
	err := cmp.Or(r.reader.Event(data), r.turn.deltas.err)
	switch {
	case err != nil:
		return err
	case r.turn.size > r.limit:
		return r.tooLarge()
	case r.turn.Ended:
		return errEnded
	}
	return nil
}

// stopped gives the outcome of a stream that an event put an end to.
func (r *reply) stopped(err error) error {
	if err == errEnded {
		if r.turn.Counted {
			r.turn.Finish = cmp.Or(r.turn.Finish, wire.FinishStop)
		}
		return r.ended(io.EOF)
	}
	return err
}

// ended gives the outcome of a body that ended with err.
func (r *reply) ended(err error) error {
	switch {
	case r.turn.Finish != "":
		return nil // at worst the usage is lost
	case err != io.EOF:
		return err
	}
	return Broken("the reply ended before the turn was complete")
}

func (r *reply) tooLarge() error {
	return &failure{code: fault.BodyTooLarge, message: fmt.Sprintf("the reply passes the limit of %d bytes", r.limit)}
}

// parse gives text as a Value, or nothing if its syntax is unsound. Unlike jsontext, it lets a string hold
// half a character, which the next delta may complete.
func parse(text []byte) Value {
	if !json.Valid(text) {
		return ""
	}
	return Value(bytes.TrimSpace(text))
}
