package jsontext

import (
	"slices"
	"strings"
)

// Prefix reads an array or an object as it arrives, each byte once, and gives what it has so far as JSON. A string
// grows by whole characters. A key waits for its value, and a number or a word for its end, since 1 may become 10.
// The zero value is ready for use.
type Prefix struct {
	Limits Limits

	text  []byte // compact, and without the ends of what is open
	lead  []byte // the comma and the key of a value that has not begun
	open  []level
	wants expectation

	// Where the last Growth left off.
	given  int
	reopen []byte // opens again what was open then
	levels int    // how many arrays, objects and strings that is
}

// level is an array or an object that is open.
type level struct {
	closer   byte
	key      string // of an object's last member, in quotes
	reopened string // the key that Prefix.reopen has for it
}

type expectation int

const (
	aValue expectation = iota
	aValueOrEnd
	aKey
	aKeyOrEnd
	restOfKey
	aColon
	restOfString
	aCommaOrEnd
	nothingWhole
	nothingBroken
)

// longestEscape is that of a surrogate pair.
const longestEscape = 12

// Whole reports whether the value has ended.
func (p *Prefix) Whole() bool { return p.wants == nothingWhole }

// Broken reports whether the text has turned out to be no JSON, or to pass a limit. What came before stands.
func (p *Prefix) Broken() bool { return p.wants == nothingBroken }

// Read takes more of the text, and gives how many bytes it has used. Unless the value is then whole or broken, the
// rest is the start of a token, and must be given again with what follows.
func (p *Prefix) Read(text string) (used int) {
	for used < len(text) && p.wants < nothingWhole {
		n := p.token(text[used:])
		if n == 0 {
			break
		}
		used += n
	}
	return used
}

func (p *Prefix) token(text string) int {
	switch c, wants := text[0], p.wants; {
	case wants == restOfKey:
		return p.characters(text, &p.lead, aColon)
	case wants == restOfString:
		return p.characters(text, &p.text, aCommaOrEnd)
	case isSpace(c):
	case (wants == aValueOrEnd || wants == aKeyOrEnd || wants == aCommaOrEnd) && c == p.last().closer:
		if p.text, p.open, p.wants = append(p.text, c), p.open[:len(p.open)-1], aCommaOrEnd; len(p.open) == 0 {
			p.wants = nothingWhole
		}
	case wants == aValue || wants == aValueOrEnd:
		return p.value(text)
	case c == '"' && (wants == aKey || wants == aKeyOrEnd):
		p.lead, p.wants = append(p.lead, c), restOfKey
	case c == ':' && wants == aColon:
		p.lead, p.wants = append(p.lead, c), aValue
	case c == ',' && wants == aCommaOrEnd:
		if p.lead, p.wants = append(p.lead, c), aValue; p.last().closer == '}' {
			p.wants = aKey
		}
	default:
		return p.breakOff()
	}
	return 1
}

func (p *Prefix) last() *level { return &p.open[len(p.open)-1] }

func (p *Prefix) breakOff() int {
	if p.wants == restOfString {
		p.text = append(p.text, '"')
	}
	p.wants = nothingBroken
	return 0
}

// characters reads on in a string.
func (p *Prefix) characters(text string, dst *[]byte, then expectation) int {
	n := strings.IndexFunc(text, func(r rune) bool { return r == '"' || r == '\\' || r < ' ' })
	switch {
	case n < 0:
		n = len(text)
	case n > 0:
	case text[0] == '"':
		n, p.wants = 1, then
	case text[0] < ' ':
		return p.breakOff()
	default:
		if _, n = unescape(text); n == 0 && len(text) >= longestEscape {
			return p.breakOff()
		}
	}
	*dst = append(*dst, text[:n]...)
	return n
}

func (p *Prefix) value(text string) int {
	switch c := text[0]; {
	case c == '[' && len(p.open) < p.Limits.maxDepth():
		p.begin("[", aValueOrEnd)
		p.open = append(p.open, level{closer: ']'})
	case c == '{' && len(p.open) < p.Limits.maxDepth():
		p.begin("{", aKeyOrEnd)
		p.open = append(p.open, level{closer: '}'})
	case len(p.open) == 0:
		return p.breakOff()
	case c == '"':
		p.begin(`"`, restOfString)
	default:
		return p.scalar(text)
	}
	return 1
}

// scalar reads a number or a word, once something follows it.
func (p *Prefix) scalar(text string) int {
	const signsAndExponent = 16
	n := len(text) - len(strings.TrimLeft(text, "0123456789+-.Etruefalsn"))
	if n == len(text) && n <= p.Limits.WithDefaults().Digits+signsAndExponent {
		return 0
	}
	if _, _, err := p.Limits.Parse(text[:n]); err != nil || n == len(text) {
		return p.breakOff()
	}
	p.begin(text[:n], aCommaOrEnd)
	return n
}

// begin adds the start of a value, with what has waited for it.
func (p *Prefix) begin(start string, then expectation) {
	if len(p.open) > 0 && p.last().closer == '}' {
		l := p.last()
		l.key = strings.TrimPrefix(string(p.lead[:len(p.lead)-1]), ",")
		if l.reopened != "" && Unquote(l.reopened) == Unquote(l.key) { // it would pass for the rest of the value that it replaces
			p.given, p.reopen, p.levels = 0, nil, 0
		}
	}
	p.text, p.lead, p.wants = append(append(p.text, p.lead...), start...), p.lead[:0], then
}

// JSON gives the value so far, or "" before it has begun.
func (p *Prefix) JSON() string { return p.closed(slices.Clone(p.text)) }

func (p *Prefix) closed(text []byte) string {
	if p.wants == restOfString {
		text = append(text, '"')
	}
	for _, l := range slices.Backward(p.open) {
		text = append(text, l.closer)
	}
	return string(text)
}

// Growth gives what is new since the last Growth, as JSON, or "" if nothing is. With 0 levels it is the whole value.
// With 1, its characters, items or members follow those of the old value. With more, its first item or member is
// itself the growth, by one level less, of the old value's last item or of its member with that key.
func (p *Prefix) Growth() (json string, levels int) {
	if p.given == len(p.text) {
		return "", 0
	}
	added := p.text[p.given:]
	if p.levels > 0 && p.reopen[len(p.reopen)-1] != '"' && added[0] == ',' {
		added = added[1:]
	}
	json, levels = p.closed(append(p.reopen, added...)), p.levels
	p.given, p.reopen, p.levels = len(p.text), p.reopen[:0], len(p.open)
	if p.wants == restOfString {
		p.levels++
	}
	for i := range p.open {
		l := &p.open[i]
		switch l.reopened = ""; {
		case l.closer == ']':
			p.reopen = append(p.reopen, '[')
		case i == p.levels-1:
			p.reopen = append(p.reopen, '{')
		default:
			l.reopened, p.reopen = l.key, append(append(append(p.reopen, '{'), l.key...), ':')
		}
	}
	if p.wants == restOfString {
		p.reopen = append(p.reopen, '"')
	}
	return json, levels
}
