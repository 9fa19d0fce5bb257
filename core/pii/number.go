package pii

import (
	"encoding/binary"
	"strings"
)

const (
	ssnDigits  = 9
	mostDigits = 24 // of a number: enough for a card and its expiry
	mostGroups = 10
)

// number is the groups of digits that follow each other from some place on. A value is the first few of them.
type number struct {
	start  int
	groups [mostGroups]group
	n      int
	buffer [mostDigits]byte
}

type group struct {
	end   int
	size  int
	total int  // of digits up to its end
	sep   byte // what parts it from the next group, or 0
}

// numbers tries each run of digits as the start of a value.
func (s *scan) numbers() {
	var n number
	taken := 0
	for at := nextDigit(s.text, 0); at < len(s.text); at = nextDigit(s.text, at) {
		if s.at(at-1) == '%' && strings.HasPrefix(s.text[at:], "20") && isDigit(s.at(at+2)) {
			at += len("20") // an encoded space
		}
		end := s.over(at, isDigit)
		switch {
		case !s.mayStartNumber(at, end):
		case at >= taken:
			taken = s.value(&n, at)
		case end-at == 4:
			// What was taken may have begun with some other number, and run on into a card.
			if s.read(&n, at); n.has(4, 4, 4, 4) && isCard(string(n.digits(4))) {
				s.take(&n, at, 4, card)
			}
		}
		at = end
	}
}

func nextDigit(text string, at int) int {
	const ones, highBits = 0x0101010101010101, 0x8080808080808080
	for ; at+8 <= len(text); at += 8 {
		word := binary.LittleEndian.Uint64([]byte(text[at : at+8]))
		// The digits become the bytes below 10, which are those that borrow.
		if word ^= '0' * ones; (word-10*ones)&^word&highBits != 0 {
			break
		}
	}
	for at < len(text) && !isDigit(text[at]) {
		at++
	}
	return at
}

// mayStartNumber rules out a decimal, the middle of a date or an id, and a short number that nothing follows.
func (s *scan) mayStartNumber(start, end int) bool {
	before, after := s.at(start-1), s.at(end)
	if s.continuesNumber(start) {
		return before == '.' && (after == '-' || (after == ' ' && end-start == 4)) // as in a numbered list
	}
	if before == '/' && end-start <= 2 && isDigit(s.at(start-2)) {
		return false
	}
	if after == '.' && end-start < shortestLocalPhone && end-start != 3 && before != '+' && !isLetter(before) {
		return s.at(s.over(end+1, isDigit)) == '.' // or it is a decimal, the commonest number by far
	}
	return end-start >= shortestLocalPhone || isSeparator(after) || isLetter(before) || after == '%' || after == '+'
}

func (s *scan) continuesNumber(start int) bool {
	return isTight(s.at(start-1)) && isDigit(s.at(start-2))
}

// value finds what begins at a run of digits, and gives its end, or 0.
func (s *scan) value(n *number, start int) (end int) {
	if end = s.iban(start); end > 0 {
		return end
	}
	if s.at(start-1) == 'B' && strings.HasSuffix(s.text[:start], "%2B") {
		s.read(n, start)
		return s.take(n, start-len("%2B"), s.international(n, 0), phone)
	}
	if s.read(n, start); n.n == 0 || n.groups[n.n-1].total < shortestLocalPhone {
		return 0
	}
	lead := s.phoneLead(start)
	if strings.Contains(s.text[lead:start], "+") {
		if end = s.take(n, lead, s.international(n, 0), phone); end > 0 {
			return end
		}
	}
	if end = s.take(n, start, s.card(n), card); end > 0 {
		return end
	}
	if end = s.take(n, start, s.ssn(n), ssn); end > 0 {
		return end
	}
	return s.take(n, lead, s.phone(n), phone)
}

// take notes a finding that ends with the given number of groups, unless that is 0.
func (s *scan) take(n *number, start, groups int, k kind) (end int) {
	if groups == 0 || s.inUUID(n.start) {
		return 0
	}
	end = n.groups[groups-1].end
	// A bracket that closes after the number, or never, is the sentence's.
	if s.text[start] == '(' && !strings.Contains(s.text[start:end], ")") {
		start++
	}
	s.add(start, end, k)
	return end
}

func (s *scan) read(n *number, at int) {
	n.start, n.n = at, 0
	for total := 0; n.n < mostGroups; {
		start := at
		for ; at < len(s.text) && isDigit(s.text[at]); at++ {
			if total == mostDigits {
				return
			}
			n.buffer[total] = s.text[at]
			total++
		}
		if at == start {
			return
		}
		sep, next := s.separator(at)
		n.groups[n.n] = group{at, at - start, total, sep}
		n.n++
		if at = next; sep == 0 {
			return
		}
	}
}

func isSeparator(c byte) bool {
	return isTight(c) || c == ' ' || c == '/' || c == '(' || c == ')' || c == '\t' || c == '\n' || c == '\r'
}

// isTight reports whether a separator makes one word of the groups on both sides.
func isTight(c byte) bool { return c == '-' || c == '.' || c == '_' }

// separator reads what lies between two groups. It gives ')' for any with a bracket, and ' ' for one with spaces around it.
func (s *scan) separator(at int) (sep byte, next int) {
	if strings.HasPrefix(s.text[at:], "%20") && isDigit(s.at(at+3)) {
		return ' ', at + 3
	}
	if s.at(at) == '+' && isDigit(s.at(at+1)) {
		return '+', at + 1 // a form's space
	}
	const longest = len(" - (")
	for next = at; next-at < longest && isSeparator(s.at(next)); {
		next++
	}
	if next == at || !isDigit(s.at(next)) {
		return 0, at
	}
	switch between := s.text[at:next]; between {
	case " ", "-", ".", "_", "/", "\n":
		return between[0], next
	case "\t", "  ", "   ", " - ", " / ", " . ", "- ", "--":
		return ' ', next
	case "\r\n", " \n", "-\n":
		return '\n', next
	case "(", ")", " (", ") ", ")-", "-(", ").", ") (", ")(", ") - ":
		return ')', next
	}
	return 0, at
}

func (n *number) digits(groups int) []byte { return n.buffer[:n.groups[groups-1].total] }

// has reports whether the number begins with groups of these sizes.
func (n *number) has(sizes ...int) bool {
	for i, size := range sizes {
		if i >= n.n || n.groups[i].size != size {
			return false
		}
	}
	return true
}

// partedBy reports whether only these separators lie within the first groups.
func (n *number) partedBy(groups int, seps string) bool {
	for _, g := range n.groups[:groups-1] {
		if !isAnyOf(g.sep, seps) {
			return false
		}
	}
	return true
}

// isOtherNotation reports whether the number begins as a date, a decimal or an IP address does.
func (n *number) isOtherNotation() bool {
	first, second := n.groups[0], n.groups[1]
	switch {
	case n.n < 2:
		return false
	case first.sep == '.' && second.sep != '.':
		return true
	case n.n < 3 || first.sep != second.sep || !isAnyOf(first.sep, "-./"):
		return false
	case n.has(4, 2, 2):
		return isYear(n.buffer[:4])
	case n.has(2, 2, 4):
		return isYear(n.buffer[4:8])
	}
	return n.n >= 4 && n.partedBy(4, ".") && n.groups[3].sep != '.' && max(first.size, second.size, n.groups[2].size, n.groups[3].size) <= 3
}

func isYear(digits []byte) bool { return string(digits[:2]) == "19" || string(digits[:2]) == "20" }

// endsValue reports whether a value can end with these groups: no word or number goes on from there.
func (s *scan) endsValue(n *number, groups int) bool {
	last := n.groups[groups-1]
	rest := s.text[last.end:]
	if isTight(last.sep) {
		return groups == 1 && strings.HasPrefix(rest, ".0") && !isDigit(s.at(last.end+2)) // a whole number kept as a float
	}
	return !isWord(s.at(last.end)) || hasAnyPrefix(rest, "ext", "exp", "EXP", "cv", "CV") || (rest[0] == 'x' && isDigit(s.at(last.end+1)))
}

// startsValue reports whether a value of this kind can start where the number does: after no word but its label.
func (s *scan) startsValue(n *number, k kind) bool {
	return (s.startsWord(n.start) && s.at(n.start-1) != '_') || s.labelBefore(n.start) == k
}

// standsAlone reports whether one run of digits has nothing about it that makes it a fraction, an amount or an id.
func (s *scan) standsAlone(n *number) bool {
	before, earlier := s.at(n.start-1), s.at(n.start-2)
	return (before != '.' || isLetter(earlier) || earlier > '~') && before != '$' && s.labelBefore(n.start) != identifier
}

func (s *scan) inUUID(at int) bool {
	const size = len("01234567-0123-0123-0123-0123456789ab")
	for start := max(0, at-24); start <= at && start+size <= len(s.text); start++ {
		if u := s.text[start : start+size]; u[8] == '-' && u[13] == '-' && u[18] == '-' && u[23] == '-' && count(u, isHex) == size-4 {
			return true
		}
	}
	return false
}

// ssn gives the number of groups that make a social security number, or 0.
func (s *scan) ssn(n *number) int {
	switch {
	case n.has(3, 2, 4) && s.endsValue(n, 3) && s.startsValue(n, ssn) && (n.partedBy(3, "-") || s.labelBefore(n.start) == ssn):
		return 3
	case n.has(ssnDigits) && s.endsValue(n, 1) && s.labelBefore(n.start) == ssn:
		return 1
	}
	return 0
}
