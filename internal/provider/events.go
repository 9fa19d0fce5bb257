package provider

import (
	"bytes"
	"cmp"

	json "github.com/goccy/go-json"
)

// eventParser joins lines into server-sent events. A standard parser will not do: it drops llama.cpp's
// "error:" lines and a last event with no blank line after it, and joins events that have none between them.
type eventParser struct {
	sink *reply
	seen bool // an event has been passed on

	data    []byte // the lines of the current event that are no JSON object yet
	stray   []byte // its lines that are no field, as when Gemini breaks off with a bare error
	passed  Value  // what has been passed on of the current event
	isError bool   // the current event is named "error"
}

// end takes the end of the body. An event that it cuts short is dropped: the turn then lacks its finish.
func (p *eventParser) end() error {
	if !p.isError && parse(p.data) == "" {
		p.data = nil
	}
	return p.endEvent()
}

func (p *eventParser) line(line []byte) error {
	if len(line) == 0 {
		return p.endEvent()
	}
	if len(line)+len(p.data) > p.sink.limit {
		return p.sink.tooLarge()
	}
	if value, ok := bytes.CutPrefix(line, []byte("data:")); ok {
		return p.dataLine(bytes.TrimSpace(value))
	}
	switch field, value, _ := bytes.Cut(line, []byte{':'}); {
	case string(field) == "event":
		p.isError = string(bytes.TrimSpace(value)) == "error"
	case string(field) == "error":
		return reportedText(bytes.TrimSpace(value))
	case (line[0] == '{' || len(p.stray) > 0) && len(p.stray) < longestErrorBody:
		p.stray = append(p.stray, line...)
	}
	return nil
}

func (p *eventParser) dataLine(value []byte) error {
	if len(p.data) == 0 && !p.isError {
		if len(value) == 0 {
			return nil
		}
		if string(value) == "[DONE]" {
			return errEnded
		}
		if value[0] == '{' && json.Valid(value) {
			return p.pass(Value(value))
		}
	}
	p.data = append(append(p.data, value...), '\n')
	return nil
}

func (p *eventParser) endEvent() error {
	if p.isError {
		return reportedText([]byte(cmp.Or(string(p.data), string(p.passed))))
	}
	if len(p.stray) > 0 {
		if err := ErrorField(parse(p.stray).Get("error")); err != nil {
			return err
		}
	}
	data := p.data
	p.data, p.stray, p.passed = p.data[:0], p.stray[:0], ""
	if len(data) == 0 || data[0] != '{' { // a keep-alive
		return nil
	}
	event := parse(data)
	if event == "" {
		return Broken("an event of the stream is not JSON")
	}
	return p.pass(event)
}

func (p *eventParser) pass(event Value) error {
	p.seen, p.passed = true, event
	return p.sink.event(event)
}

// reportedText reports an error that may or may not be JSON.
func reportedText(text []byte) error {
	problem := textOrJSON(text)
	return Reported(cmp.Or(problem.Get("error"), problem))
}
