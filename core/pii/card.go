package pii

import "slices"

const (
	shortestCard = 13
	longestCard  = 19
)

// card gives the number of groups that make a payment card's number, or 0.
func (s *scan) card(n *number) int {
	if n.groups[0].size >= shortestCard {
		return s.bareCard(n)
	}
	if n.groups[0].size < 4 {
		if n.n == 8 && n.has(2, 2, 2, 2, 2, 2, 2, 2) && !isDigit(s.at(n.start-2)) && isCard(string(n.digits(8))) {
			return 8 // in pairs
		}
		return 0
	}
	// The longest reading with a right check digit wins, so that an expiry date stays and no digit of a card does.
	unchecked := 0
	for groups := min(n.n, 6); groups > 1; groups-- {
		last := n.groups[groups-1]
		if last.total < shortestCard || last.total > longestCard || !n.isGroupedAsCard(groups) {
			continue
		}
		usual := n.isUsualCard(groups)
		whole := last.sep != n.groups[groups-2].sep && !s.followsGroup(n.start, 1)
		if !usual && (!whole || !s.endsValue(n, groups)) {
			continue
		}
		digits := string(n.digits(groups))
		if passesLuhn(digits) && s.isCheckedCard(n, groups, whole) {
			return groups
		}
		if unchecked == 0 && s.isMistypedCard(n, groups) {
			unchecked = groups
		}
	}
	return unchecked
}

// bareCard takes a run of digits that is called a card, or that has an issuer's prefix and length and the right check digit.
// On a magnetic stripe it stands between a B and a ^.
func (s *scan) bareCard(n *number) int {
	if n.groups[0].size > longestCard {
		return 0
	}
	digits := s.text[n.start:n.groups[0].end]
	expiryFollows := n.groups[0].sep == '-' && n.n > 1 && n.groups[1].size <= 4
	if !expiryFollows && !s.endsValue(n, 1) {
		return 0
	}
	checked := isCard(digits) && (s.at(n.groups[0].end) == '^' || s.startsValue(n, card)) && s.standsAlone(n)
	if checked || s.labelBefore(n.start) == card && isNamed(card, digits) {
		return 1
	}
	return 0
}

func (n *number) isGroupedAsCard(groups int) bool {
	breaks := 0
	for _, g := range n.groups[:groups-1] {
		if g.sep == '\n' {
			breaks++
		}
		if g.size < 3 || g.sep == ')' || (g.sep == '.' && (groups < 3 || !n.partedBy(groups, "."))) {
			return false
		}
	}
	return breaks == 0 || (breaks == 1 && n.isUsualCard(groups))
}

// isUsualCard reports whether the groups are as on the face of a card. Other numbers may stand next to those.
func (n *number) isUsualCard(groups int) bool {
	switch groups {
	case 2:
		return n.has(6, 13)
	case 3:
		return n.has(4, 6, 5) || n.has(4, 6, 4)
	case 4:
		return n.has(4, 4, 4) && n.groups[3].size <= 4 && (n.groups[3].size == 4 || n.groups[3].sep != n.groups[2].sep)
	}
	return groups == 5 && n.has(4, 4, 4, 4, 3)
}

// isCheckedCard judges groups with the right check digit, which one in ten of any numbers has.
func (s *scan) isCheckedCard(n *number, groups int, whole bool) bool {
	last, first := n.groups[groups-1], n.buffer[0]
	switch {
	case isTight(last.sep) && (groups == n.n || n.groups[groups].size > 4 || last.sep == '.'):
		return false
	case isIssued(string(n.digits(groups))) && n.isUsualCard(groups):
		return !s.followsGroup(n.start, 2) || s.followsFinding(n.start)
	}
	// A date and a counter, as in 20270102-123456, begin as no card does.
	return whole && s.startsValue(n, card) && !isYear(n.buffer[:]) && first != '0' &&
		(n.groups[0].size == 4 || (first >= '3' && first <= '6')) && s.labelBefore(n.start) != identifier
}

// isMistypedCard judges groups with a wrong check digit. One slip leaves the other digits worth hiding.
func (s *scan) isMistypedCard(n *number, groups int) bool {
	if s.continuesNumber(n.start) || !s.endsValue(n, groups) || !s.startsValue(n, card) || !n.partedBy(groups, " -.") {
		return false
	}
	label := s.labelBefore(n.start)
	if label == card || label == identifier {
		return label == card
	}
	if groups == 3 {
		return n.has(4, 6, 5) && n.buffer[0] == '3'
	}
	if groups != 4 || !n.has(4, 4, 4, 4) || (s.followsGroup(n.start, 1) && !s.followsFinding(n.start)) {
		return false
	}
	inList := n.groups[3].sep == n.groups[2].sep && (n.has(4, 4, 4, 4, 4, 4) || (n.has(4, 4, 4, 4, 4) && !isIssued(string(n.digits(4))) && (n.n > 5 || isYear(n.buffer[:]))))
	return !inList && slices.ContainsFunc([]int{0, 4, 8, 12}, func(at int) bool { return !isYear(n.buffer[at:]) })
}

// followsGroup reports whether so many groups of four digits, each with a space, come right before start.
func (s *scan) followsGroup(start, groups int) bool {
	for range groups {
		if start -= len("1234 "); start < 0 || s.text[start+4] != ' ' || !allDigits(s.text[start:start+4]) {
			return false
		}
	}
	return !isAnyOf(s.at(start-1), "0123456789/.-:")
}

func (s *scan) followsFinding(start int) bool {
	return len(s.found) > 0 && uint(start-s.found[len(s.found)-1].start) <= uint(len("4111 1111 1111 1111 1227 1234 "))
}

func isCard(digits string) bool { return isIssued(digits) && passesLuhn(digits) }

func passesLuhn(digits string) bool {
	sum := 0
	for i := range len(digits) {
		d := int(digits[len(digits)-1-i] - '0')
		if i%2 == 1 {
			d = d*2%10 + d/5
		}
		sum += d
	}
	return sum%10 == 0
}

// isIssued reports whether a card network has numbers of this prefix and length. None begins with 1, as Unix times
// and today's snowflakes do.
func isIssued(digits string) bool {
	size := len(digits)
	if size < shortestCard || size > longestCard {
		return false
	}
	prefix := digits[:4]
	within := func(low, high string) bool { return prefix >= low && prefix <= high }
	switch {
	case hasAnyPrefix(prefix, "5018", "5020", "5038", "5893", "6304", "6759", "6761", "6762", "6763"): // Maestro
		return true
	case hasAnyPrefix(prefix, "34", "37"): // American Express
		return size == 15
	case hasAnyPrefix(prefix, "30", "36", "38", "39"): // Diners Club
		return size == 14 || size == 16 || size == 19
	case within("2200", "2204"), within("3528", "3589"), hasAnyPrefix(prefix, "6011", "62", "65"): // Mir, JCB, Discover, UnionPay
		return size >= 16
	case prefix[0] == '4': // Visa
		return size == 13 || size == 16 || size == 19
	case within("5600", "6999"), within("5000", "5099"): // Maestro, RuPay, Elo, Verve
		return size == 16 || size == 19
	}
	// Mastercard, and UnionPay, RuPay, Uzcard, Humo, Napas and Troy
	return size == 16 && (within("5100", "5599") || within("2205", "2720") || hasAnyPrefix(prefix, "81", "82", "8600", "9860", "9704", "9792"))
}
