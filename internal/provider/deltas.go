package provider

import (
	"strings"

	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/think"
)

// deltas passes a turn on to its reader, with think blocks as reasoning.
type deltas struct {
	stream          core.Stream // nil while the reply is not known to be a stream
	err             error       // the first that the stream gave
	text, reasoning strings.Builder
	tags            think.Stream

	// The search for a block that the chat template opened.
	searched         int
	closed, reported bool
}

func (d *deltas) emitted() bool { return d.text.Len()+d.reasoning.Len() > 0 }

func (d *deltas) send(reasoning, text string) {
	if d.stream == nil {
		return
	}
	if reasoning != "" && d.err == nil {
		d.reasoning.WriteString(reasoning)
		d.err = d.stream.Reasoning(reasoning)
	}
	if text != "" && d.err == nil {
		d.text.WriteString(text)
		d.err = d.stream.Text(text)
	}
}

// correct brings the reader to this reasoning and text, by starting over if it was sent anything else.
func (d *deltas) correct(reasoning, text string) {
	if !strings.HasPrefix(reasoning, d.reasoning.String()) || !strings.HasPrefix(text, d.text.String()) {
		d.stream.Discard()
		d.text.Reset()
		d.reasoning.Reset()
	}
	d.send(reasoning[d.reasoning.Len():], text[d.text.Len():])
}

// write takes the delta that whole ends with. It reports, once, that the text has gone on after a line with a
// closing tag, so that what was sent as the answer may have been reasoning.
func (d *deltas) write(whole, delta string) (recheck bool) {
	if d.stream == nil {
		return false
	}
	if d.send(d.tags.Write(delta)); d.reported || d.text.Len() < len(whole) {
		return false
	}
	line := delta[strings.LastIndexByte(delta, '\n')+1:]
	if end := len(whole) - len(line); len(line) < len(delta) {
		d.closed, d.searched = d.closed || think.Closes(whole[d.searched:end]), end
	}
	d.reported = d.closed && strings.TrimSpace(line) != ""
	return d.reported
}
