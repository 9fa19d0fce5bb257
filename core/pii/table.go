package pii

import "strings"

const longestHeader = 2048

// table finds the cells under headings such as "phone" or "order_id", if the text begins as CSV, TSV or a Markdown table.
func (s *scan) table() {
	header, _, hasRows := strings.Cut(s.text[:min(len(s.text), longestHeader)], "\n")
	if !hasRows {
		return
	}
	delimiter := ","
	for _, other := range [...]string{";", "\t", "|"} {
		if strings.Count(header, other) > strings.Count(header, delimiter) {
			delimiter = other
		}
	}
	labels, anyNamed := make([]kind, 0, 32), false
	for heading := range strings.SplitSeq(header, delimiter) {
		heading = strings.TrimSpace(heading)
		if strings.Count(heading, " ") > 3 || strings.ContainsAny(heading, "=:{}()") {
			heading = "" // a sentence, or code
		}
		label := labelOfKey(heading, none)
		labels, anyNamed = append(labels, label), anyNamed || label != none
	}
	if !anyNamed || len(labels) < 2 {
		return
	}
	for at := len(header) + 1; at < len(s.text); {
		at = s.row(at, delimiter[0], labels)
	}
	for _, cell := range s.cells {
		s.named(cell.start, cell.end, cell.kind)
	}
}

// row notes a row's named cells, if it has as many as the header, and gives the start of the next.
func (s *scan) row(at int, delimiter byte, labels []kind) int {
	before := len(s.cells)
	for column := 0; ; column++ {
		start, quoted := at, false
		for at < len(s.text) && s.text[at] != '\n' && (quoted || s.text[at] != delimiter) {
			quoted = quoted != (s.text[at] == '"')
			at++
		}
		if column < len(labels) && labels[column] != none {
			cell := s.text[start:at]
			value := strings.Trim(cell, "\" \r")
			start += strings.Index(cell, value)
			s.cells = append(s.cells, finding{start, start + len(value), labels[column]})
		}
		if at++; s.at(at-1) != delimiter {
			if column+1 != len(labels) {
				s.cells = s.cells[:before]
			}
			return at
		}
	}
}
