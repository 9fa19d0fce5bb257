// Package think tells a model's reasoning from its answer, where a server leaves both in one text.
package think

import "strings"

// tag is how a family of models marks its reasoning.
type tag struct{ opener, closer string }

var tags = [...]tag{
	{"<think>", "</think>"},
	{"<thinking>", "</thinking>"},
	{"<thought>", "</thought>"},
	{"<seed:think>", "</seed:think>"},
	{"<mm:think>", "</mm:think>"},
	{"[THINK]", "[/THINK]"},
	{"◁think▷", "◁/think▷"},
	{"<|channel>thought", "<channel|>"},
	{"<|begin_of_thought|>", "<|end_of_thought|>"},
	{"<|START_THINKING|>", "<|END_THINKING|>"},
	{"<|channel|>analysis<|message|>", harmonyEnd},
}

const (
	harmonyEnd   = "<|end|>" // ends every message, so alone it shows no reasoning
	harmonyFinal = "<|start|>assistant<|channel|>final<|message|>"
	blank        = " \t\r\n"
)

// Split gives what a text's think blocks hold, and the rest. A block begins the text or a line, or was opened by the
// chat template, so that only its closing tag is there. One that is never closed runs to the end. A tag in code, in a
// quoted string or in mid-sentence is only mentioned. A text without a block is returned as it is.
func Split(text string) (reasoning, answer string) {
	if !hasTag(text) {
		return "", text
	}
	var thoughts []string
	var said strings.Builder
	var mentioned [len(tags)]bool // the opener was, so its closer is too
	from := 0                     // where the last block ended
	for s := (scanner{text: text, fences: true}); ; {
		start, kind, opens := s.next()
		if kind < 0 {
			break
		}
		before, thought, length := text[from:start], "", 0
		switch {
		case opens && beginsBlock(before, text[s.pos:]):
			said.WriteString(before)
			thought, length = inside(text[s.pos:], kind)
		case opens:
			mentioned[kind] = true
			continue
		case from > 0 && len(strings.TrimLeft(before, blank)) == 0: // closed twice
		case from > 0 || mentioned[kind] || tags[kind].closer == harmonyEnd || midSentence(before, text[s.pos:]):
			continue
		default:
			thought = before
		}
		if thought = strings.Trim(thought, blank); thought != "" {
			thoughts = append(thoughts, thought)
		}
		s.pos = len(text) - len(strings.TrimLeft(strings.TrimPrefix(text[s.pos+length:], harmonyFinal), blank))
		from = s.pos
	}
	if from == 0 {
		return "", text
	}
	return strings.Join(thoughts, "\n\n"), strings.TrimLeft(said.String()+text[from:], blank)
}

// inside gives the text of the block that rest is in, and its length with the closing tag.
func inside(rest string, kind int) (thought string, length int) {
	s := scanner{text: rest} // a draft may leave a fence open, so fences hide nothing here
	for start, k, opens := s.next(); k >= 0; start, k, opens = s.next() {
		if k == kind && !opens {
			return rest[:start], s.pos
		}
	}
	closer := tags[kind].closer
	if last := strings.LastIndex(rest, closer); last >= 0 { // a stray quote or backtick hid it
		return rest[:last], last + len(closer)
	}
	return rest, len(rest)
}

// beginsBlock reports whether an opening tag between two texts is meant as one.
func beginsBlock(before, after string) bool {
	line := strings.TrimRight(before, " \t")
	switch {
	case strings.TrimRight(line, blank) == "":
		return true
	case strings.HasSuffix(line, "\n"):
		return len(before)-len(line) < len("    ") && !continuesSentence(after) // an indented tag is code or XML
	}
	return len(line) == len(before) && strings.ContainsAny(line[len(line)-1:], ".!?}") && !continuesSentence(after)
}

// midSentence reports whether a closing tag between two texts is a word of a sentence.
func midSentence(before, after string) bool {
	line := strings.TrimRight(before, " \t")
	if line == "" || strings.HasSuffix(line, "\n") {
		return continuesSentence(after)
	}
	last := line[len(line)-1]
	if len(line) == len(before) {
		return strings.IndexByte("('*/", last) >= 0 && continuesSentence(strings.TrimLeft(after, "'*"))
	}
	next := strings.TrimLeft(after, blank)
	if next != "" && strings.IndexByte("{[<", next[0]) >= 0 {
		return false
	}
	return continuesSentence(after) || strings.IndexByte(`.!?}]"`, last) < 0
}

func continuesSentence(after string) bool {
	word := strings.TrimPrefix(after, " ")
	return word != "" && (strings.IndexByte(".,;:)", word[0]) >= 0 || len(word) < len(after) && 'a' <= word[0] && word[0] <= 'z')
}
