package structured

import (
	"cmp"
	"strings"

	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/core/think"
)

// Partial finds the array or object in an answer that is still being written. Nothing of it is validated.
type Partial struct {
	limits  jsontext.Limits
	schema  string // until it has been read
	opening string // the brackets that it takes

	written []byte // and not yet looked at, as perhaps nobody will ask
	think   think.Stream
	rest    string // the start of a token
	value   jsontext.Prefix
	reading bool // the value has begun, and not ended
	settled bool // what follows the value does not count
	stale   bool // the last Growth was of another value
}

// Begin starts on an answer to a JSON Schema, in place of any before it.
func (p *Partial) Begin(schemaText string, limits jsontext.Limits) {
	*p = Partial{limits: limits, schema: schemaText, stale: true}
}

func openingOf(schemaText string) string {
	if object(schemaText)["type"] == `"object"` {
		return "{"
	}
	m := membersOf(schemaText)
	if m.text {
		return m.opening
	}
	return cmp.Or(m.opening, "{[")
}

// Write takes more of the answer, in whole characters.
func (p *Partial) Write(text []byte) { p.written = append(p.written, text...) }

// JSON gives the value so far, or null.
func (p *Partial) JSON() string {
	p.read()
	return cmp.Or(p.value.JSON(), "null")
}

// Growth is that of jsontext.Prefix. A value that has become void is replaced by null.
func (p *Partial) Growth() (json string, levels int) {
	p.read()
	if json, levels = p.value.Growth(); json == "" && p.stale {
		json = "null"
	}
	p.stale = false
	return json, levels
}

func (p *Partial) read() {
	if p.schema != "" {
		p.opening, p.schema = openingOf(p.schema), ""
	}
	_, text := p.think.Write(string(p.written))
	text, p.rest, p.written = p.rest+text, "", p.written[:0]
	for text != "" && !p.settled {
		if !p.reading {
			start := strings.IndexAny(text, p.opening)
			if start < 0 {
				return
			}
			text, p.value, p.reading, p.stale = text[start:], jsontext.Prefix{Limits: p.limits}, true, true
		}
		if text = text[p.value.Read(text):]; !p.value.Whole() && !p.value.Broken() {
			p.rest = text
			return
		}
		// A bracket in prose, like [1] or {name}, gives way to a later one. A part of a malformed answer does not stand for it.
		if p.reading, p.settled = false, !isCitation(p.value.JSON()); !p.settled && p.value.Broken() {
			p.value, p.stale = jsontext.Prefix{}, true
		}
	}
}
