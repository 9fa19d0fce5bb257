package pii

import "strings"

const (
	shortestLocalPhone = 7
	longestPhone       = 15 // E.164
)

// phoneLead gives the start of the +, the bracket or both that come before a phone number's digits.
func (s *scan) phoneLead(start int) int {
	if c := s.at(start - 1); c != '+' && c != '(' && s.at(start-2) != '+' {
		return start
	}
	for _, lead := range [...]string{"(+", "+(", "+ (", "+", "+ ", "("} {
		at := start - len(lead)
		if !strings.HasSuffix(s.text[:start], lead) {
			continue
		}
		// After a word a + is a sum, an exponent, a time zone or a version's build, and so is one between spaces.
		isSum := lead == "+ " || lead == "+ (" || (lead[0] == '+' && !s.startsWord(at))
		if !isSum || s.labelBefore(at) == phone || (s.startsWord(at) && !isDigit(s.at(at-2)) && isAnyOf(s.at(start+2), " )")) {
			return at
		}
	}
	return start
}

// international gives the number of groups that make a country code and a number, after a prefix of so many digits, or 0.
func (s *scan) international(n *number, prefix int) (groups int) {
	if n.n == 0 || n.groups[n.n-1].total < prefix+8 || n.buffer[prefix] == '0' || (n.isOtherNotation() && s.labelBefore(n.start) != phone) {
		return 0
	}
	shortest, longest := 9, longestPhone
	country := string(n.buffer[prefix : prefix+2])
	if country[0] == '1' || country[0] == '7' {
		shortest, longest = 11, 11
	} else if n.groups[0].size == prefix+3 {
		shortest = 8
	}
	for i, g := range n.groups[:n.n] {
		if g.size == 1 && n.buffer[g.total-1] == '0' && g.sep == ')' {
			prefix++ // the (0) that is dialled only at home
		}
		digits := g.total - prefix
		if digits > longest {
			break
		}
		isHour := groups > 0 && s.at(g.end) == ':' && g.size <= 2
		if digits >= shortest && !isHour && (s.endsValue(n, i+1) || digits == longest) {
			groups = i + 1
		}
		// German and Austrian numbers have no usual length.
		complete := digits >= 13 || (digits >= 11 && g.size >= 4 && country != "49" && country != "43")
		if g.sep == '\n' || (g.sep == '+' && g.total >= 10) || (complete && !isTight(g.sep)) {
			break
		}
	}
	return groups
}

// phone gives the number of groups that make a phone number with no +, or 0.
func (s *scan) phone(n *number) int {
	if groups := s.northAmerican(n); groups > 0 {
		return groups
	}
	if n.isOtherNotation() {
		return 0
	}
	if groups := s.dialled(n); groups > 0 {
		return groups
	}
	// An area code in brackets is as good as a label.
	area := 0
	if s.at(n.start-1) != '(' {
		area = 1
	}
	hasArea := n.n > area+2 && n.groups[area].sep == ')' && n.groups[area].size <= 3 && n.groups[area].size > 1 && n.groups[0].size <= 3-2*area &&
		n.groups[area+1].size > 2 && n.groups[area+1].sep == '-'
	if !hasArea && s.labelBefore(n.start) != phone {
		return 0
	}
	groups := 0
	for i, g := range n.groups[:n.n] {
		if g.total >= shortestLocalPhone && g.total <= longestPhone && s.endsValue(n, i+1) {
			groups = i + 1
		}
		if g.sep == '\n' || (g.sep == '+' && g.total >= 10) || (g.total >= 10 && g.size >= 4 && !isTight(g.sep)) {
			break
		}
	}
	return groups
}

func (s *scan) northAmerican(n *number) (groups int) {
	switch {
	case n.has(1, 3, 3, 4) && n.buffer[0] == '1' && n.partedBy(4, " .-)"):
		groups = 4
	case n.has(3, 3, 4) && n.partedBy(3, " .-)"):
		groups = 3
	case (n.has(3, 7) || n.has(6, 4)) && n.partedBy(2, " -)"):
		groups = 2
	case n.has(10):
		groups = 1
	default:
		return 0
	}
	if !s.endsValue(n, groups) || !s.startsValue(n, phone) {
		return 0
	}
	punctuated := !n.partedBy(groups, " ") && (groups > 2 || n.groups[0].sep == ')')
	if punctuated || (groups > 2 && n.groups[groups-1].sep != ' ' && !isDigit(s.at(n.start-2))) {
		return groups
	}
	// What is left could be any number, so it needs an area code. No Unix time before 2033 begins with one.
	area := n.digits(groups)[n.groups[groups-1].total-10:]
	isIntegerLimit := string(area[:9]) == "214748364" || string(area[:9]) == "429496729"
	if area[0] < '2' || isIntegerLimit || !s.standsAlone(n) || s.inName(n, groups) {
		return 0
	}
	return groups
}

// inName reports whether the groups are part of a path, a file's name or an id such as INV-4155550132.
func (s *scan) inName(n *number, groups int) bool {
	before, end := s.at(n.start-1), n.groups[groups-1].end
	return before == '#' || (isAnyOf(before, "/-@") && isLetter(s.at(n.start-2))) || (s.at(end) == '.' && isLower(s.at(end+1)))
}

// dialled takes a number that begins with the prefix for a call abroad (00 or 011), or at home (0).
func (s *scan) dialled(n *number) int {
	first := n.groups[0]
	if n.buffer[0] != '0' || (s.at(n.start-1) == ':' && isDigit(s.at(n.start-2))) || !s.startsValue(n, phone) || !s.standsAlone(n) {
		return 0
	}
	prefix := 0
	if n.buffer[1] == '0' && first.size > 1 {
		prefix = 2
	} else if n.has(3) && string(n.buffer[:3]) == "011" {
		prefix = 3
	}
	if prefix > 0 {
		// Fewer digits are more often an id with leading zeros, and pairs alone a hex dump.
		if groups := s.international(n, prefix); groups > 0 && n.groups[groups-1].total >= prefix+10 && !s.inName(n, groups) && !n.has(2, 2, 2, 2, 2, 2, 2, 2) {
			return groups
		}
	}
	groups := 1
	for groups < n.n && n.groups[groups-1].total < 10 {
		groups++
	}
	last := n.groups[groups-1]
	inList := (last.sep == ' ' && last.size < 4) || (s.at(n.start-1) == ' ' && isDigit(s.at(n.start-2)) && first.size == 2 && first.sep == ' ')
	if n.buffer[1] == '0' || first.size < 2 || (groups > 1 && first.size > 5) || last.total < 10 || last.total > 12 || (groups == 1 && last.total > 11) ||
		inList || n.has(4, 4, 4) || strings.HasPrefix(s.text[n.start:], "0123456789") || !n.partedBy(groups, " .-/)") || !s.endsValue(n, groups) || s.inName(n, groups) {
		return 0
	}
	return groups
}
