package pii

import (
	"regexp/syntax"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"
)

// program finds the same matches of a user's pattern as regexp does, but all in one pass. regexp starts afresh
// after each match, so that a pattern like a*b|a or BEGIN(.*END)? reads the rest of the text again for every one.
type program struct {
	*syntax.Prog
	prefix   string    // of every match
	opens    [256]bool // the bytes at which a match may start
	searches sync.Pool
}

type span struct{ start, end int }

func compile(pattern string) (*program, error) {
	tree, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return nil, err
	}
	compiled, err := syntax.Compile(tree.Simplify())
	if err != nil {
		return nil, err
	}
	p := &program{Prog: compiled}
	p.prefix, _ = compiled.Prefix()
	p.searches.New = func() any { return &search{program: p, queuedAt: make([]uint64, len(p.Inst))} }
	first := p.searches.New().(*search)
	first.newRound()
	first.queue(uint32(p.Start), 0, ^syntax.EmptyOp(0))
	for b := range p.opens {
		p.opens[b] = b >= utf8.RuneSelf || slices.ContainsFunc(first.threads, func(t thread) bool {
			return p.Inst[t.pc].Op == syntax.InstMatch || p.Inst[t.pc].MatchRune(rune(b))
		})
	}
	return p, nil
}

// skip gives the next place where a match may start, or else the end of the text.
func (p *program) skip(text string, at int) int {
	offset := strings.Index(text[at:], p.prefix)
	if offset < 0 {
		return len(text)
	}
	for at += offset; at < len(text) && !p.opens[text[at]]; {
		at++
	}
	return at
}

// replace puts a marker in place of every match.
func (p *program) replace(text, rule string, markers *unique) string {
	s := p.searches.Get().(*search)
	defer p.searches.Put(s)
	return replace(text, s.all(text), func(value string) string { return markers.of(rule, value) })
}

// matchesAll reports whether the first match is the whole text.
func (p *program) matchesAll(text string) bool {
	s := p.searches.Get().(*search)
	defer p.searches.Put(s)
	matches := s.all(text)
	return len(matches) > 0 && matches[0] == span{0, len(text)}
}

// search follows every way through the program at once, in the pattern's order of preference. A match stands only
// until a preferred thread matches too; meanwhile the search for later ones goes on, as the least preferred threads.
type search struct {
	*program
	threads, spare []thread
	queuedAt       []uint64 // for each instruction, the last round that reached it
	round          uint64
	matches        []span
}

// thread waits at an instruction that takes a character, or that matches.
type thread struct {
	pc    uint32
	start int
}

// all gives the matches, which last until the next call.
func (s *search) all(text string) []span {
	s.matches = s.matches[:0]
	s.newRound()
	for at := 0; ; {
		if len(s.threads) == 0 {
			at = s.skip(text, at)
			s.newRound()
		}
		here := assertionsAt(text, at)
		if s.takeMatch(at) {
			s.forgetDropped()
		}
		s.queue(uint32(s.Start), at, here)
		s.takeMatch(at) // an empty one
		if at == len(text) {
			return s.matches
		}
		r, size := utf8.DecodeRuneInString(text[at:])
		at += size
		here = assertionsAt(text, at)
		for _, t := range s.newRound() {
			if inst := &s.Inst[t.pc]; inst.MatchRune(r) {
				s.queue(inst.Out, t.start, here)
			}
		}
	}
}

// newRound empties the queue, and gives the threads that were in it.
func (s *search) newRound() []thread {
	s.round++
	s.threads, s.spare = s.spare[:0], s.threads
	return s.spare
}

// queue adds the threads that pc leads to without taking a character. Of two at one instruction, which must fare
// alike, the preferred one stays.
func (s *search) queue(pc uint32, start int, here syntax.EmptyOp) {
	for s.queuedAt[pc] != s.round {
		s.queuedAt[pc] = s.round
		switch inst := &s.Inst[pc]; inst.Op {
		case syntax.InstAlt, syntax.InstAltMatch:
			s.queue(inst.Out, start, here)
			pc = inst.Arg
		case syntax.InstEmptyWidth:
			if syntax.EmptyOp(inst.Arg)&^here == 0 {
				pc = inst.Out
			}
		case syntax.InstCapture, syntax.InstNop:
			pc = inst.Out
		case syntax.InstFail:
		default:
			s.threads = append(s.threads, thread{pc, start})
		}
	}
}

// takeMatch looks for a thread that has matched. It takes the place of the less preferred threads and their matches.
func (s *search) takeMatch(at int) bool {
	i := slices.IndexFunc(s.threads, func(t thread) bool { return s.Inst[t.pc].Op == syntax.InstMatch })
	if i < 0 {
		return false
	}
	start, kept := s.threads[i].start, len(s.matches)
	for kept > 0 && s.matches[kept-1].start >= start {
		kept--
	}
	s.threads, s.matches = s.threads[:i], s.matches[:kept]
	// As in regexp, an empty match right after another does not count.
	if start < at || kept == 0 || s.matches[kept-1].end < at {
		s.matches = append(s.matches, span{start, at})
	}
	return true
}

// forgetDropped lets a new thread reach the instructions that only dropped ones had.
func (s *search) forgetDropped() {
	s.round++
	for _, t := range s.threads {
		s.queuedAt[t.pc] = s.round
	}
}

// assertionsAt says which of ^, $, \b and their like hold at a place. They look at ASCII alone, so bytes will do.
func assertionsAt(text string, at int) syntax.EmptyOp {
	before, after := rune(-1), rune(-1)
	if at > 0 {
		before = rune(text[at-1])
	}
	if at < len(text) {
		after = rune(text[at])
	}
	return syntax.EmptyOpContext(before, after)
}
