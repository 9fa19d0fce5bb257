package schema

import (
	"regexp/syntax"
	"slices"
	"strings"
	"unicode/utf8"
)

// scanInstructions is what a pass over the text costs for each byte, besides the instructions of its program.
const scanInstructions = 8

// lookaround matches a pattern with look-around in linear time. Each assertion gets one pass over the text, which finds
// all the positions where it holds: forwards for a look-behind, and backwards for a look-ahead. The expression around
// it then only looks a position up. A backtracking engine could be bounded only by the clock.
type lookaround struct {
	scans []scan // inner ones first, and the whole pattern last
}

// scan is one pass over the text.
type scan struct {
	program           *syntax.Prog
	backward, negated bool
	assertions        map[uint32]int // from the capture slot that opens an assertion to the index of its scan
}

// assertionName gives the name of the group that stands for an assertion, since Go's parser knows no look-around.
// It is "" for any other opening of a group.
func assertionName(opening string) string {
	return map[string]string{"(?=": "ahead", "(?!": "not_ahead", "(?<=": "behind", "(?<!": "not_behind"}[opening]
}

// assertionsIn counts the assertions in what fromECMA wrote, which has no other named groups.
func assertionsIn(tree *syntax.Regexp) (count int) {
	for _, name := range tree.CapNames() {
		if name != "" {
			count++
		}
	}
	return count
}

// add compiles a scan for tree, after those of the assertions within it. It changes tree.
func (l *lookaround) add(tree *syntax.Regexp, name string) (err error) {
	s := scan{backward: strings.HasSuffix(name, "ahead"), negated: strings.HasPrefix(name, "not_"), assertions: map[uint32]int{}}
	if err = l.prepare(&s, tree); err == nil {
		s.program, err = syntax.Compile(tree.Simplify())
	}
	l.scans = append(l.scans, s)
	return err
}

// prepare leaves an empty group in place of each assertion, and reverses the expression for a backward scan.
func (l *lookaround) prepare(s *scan, tree *syntax.Regexp) error {
	switch {
	case tree.Op == syntax.OpCapture && tree.Name != "":
		err := l.add(tree.Sub[0], tree.Name)
		tree.Sub[0] = &syntax.Regexp{Op: syntax.OpEmptyMatch}
		s.assertions[uint32(2*tree.Cap)] = len(l.scans) - 1
		return err
	case s.backward && tree.Op == syntax.OpLiteral:
		slices.Reverse(tree.Rune)
	case s.backward && tree.Op == syntax.OpConcat:
		slices.Reverse(tree.Sub)
	}
	for _, sub := range tree.Sub {
		if err := l.prepare(s, sub); err != nil {
			return err
		}
	}
	return nil
}

// positions is a set of byte offsets.
type positions []uint64

func (p positions) add(at int)      { p[at/64] |= 1 << (at % 64) }
func (p positions) has(at int) bool { return p[at/64]&(1<<(at%64)) != 0 }

func (l *lookaround) MatchString(text string) bool {
	holds := make([]positions, len(l.scans))
	for i := range l.scans {
		holds[i] = l.scans[i].run(text, holds)
	}
	return slices.ContainsFunc(holds[len(holds)-1], func(bits uint64) bool { return bits != 0 })
}

// run gives the positions at which a match ends, or for a negated scan those at which none does. A match may
// start anywhere. All of them advance together, so each instruction runs at most once for each position.
func (s *scan) run(text string, holds []positions) positions {
	found := make(positions, len(text)/64+1)
	visited := make([]int, len(s.program.Inst)) // the position of the last visit, plus one
	var threads, next []uint32
	at := 0
	if s.backward {
		at = len(text)
	}
	for {
		before, after := rune(-1), rune(-1)
		var back, forward int
		if at > 0 {
			before, back = utf8.DecodeLastRuneInString(text[:at])
		}
		if at < len(text) {
			after, forward = utf8.DecodeRuneInString(text[at:])
		}
		char, step := after, forward
		if s.backward {
			char, step = before, -back
		}
		matched := false
		for threads = append(threads, uint32(s.program.Start)); len(threads) > 0; {
			pc := threads[len(threads)-1]
			if threads = threads[:len(threads)-1]; visited[pc] == at+1 {
				continue
			}
			visited[pc] = at + 1
			switch inst := &s.program.Inst[pc]; inst.Op {
			case syntax.InstFail:
			case syntax.InstMatch:
				matched = true
			case syntax.InstNop:
				threads = append(threads, inst.Out)
			case syntax.InstAlt, syntax.InstAltMatch:
				threads = append(threads, inst.Out, inst.Arg)
			case syntax.InstEmptyWidth:
				if inst.MatchEmptyWidth(before, after) {
					threads = append(threads, inst.Out)
				}
			case syntax.InstCapture:
				if inner, asserts := s.assertions[inst.Arg]; !asserts || holds[inner].has(at) {
					threads = append(threads, inst.Out)
				}
			default:
				if inst.MatchRune(char) {
					next = append(next, inst.Out)
				}
			}
		}
		if matched != s.negated {
			found.add(at)
		}
		if step == 0 {
			return found
		}
		at, threads, next = at+step, next, threads
	}
}
