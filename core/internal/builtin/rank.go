package builtin

import (
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/kljensen/snowball/english"

	"github.com/libpraxo/libpraxo/core/compact"
	"github.com/libpraxo/libpraxo/core/limit"
)

const (
	// What a match counts for that is not the query's own word.
	byKindred, byInitials, byPrefix, byStopWord = 0.7, 0.7, 0.5, 0.2
	// repetition lowers a tool's score for each one before it that matches the same words. The tools of one resource
	// would else fill the list, and leave no place for another reading of the query.
	repetition = 0.85

	shortestPrefix = 4
	longestQuery   = 1024 // bytes
	mostTerms      = 64   // the bits of candidate.matched
)

// candidate is a tool that matches a query.
type candidate struct {
	name    string
	score   float64
	matched uint64 // a bit for each term of the query
}

// best gives the names of the selected tools that match a query best. Those that it names come first, and equals
// keep their order.
func (x *index) best(query string, selection []string, count int) (names []string) {
	candidates := limit.Select(selection, x.candidates(compact.Cut(query, longestQuery)), func(c candidate) string { return c.name })
	for len(names) < count && len(candidates) > 0 {
		top := 0
		for i := range candidates {
			if candidates[i].score > candidates[top].score {
				top = i
			}
		}
		taken := candidates[top]
		names, candidates = append(names, taken.name), slices.Delete(candidates, top, top+1)
		for i := range candidates {
			if candidates[i].matched&^taken.matched == 0 {
				candidates[i].score *= repetition
			}
		}
	}
	return names
}

func (x *index) candidates(query string) []candidate {
	all, stems, bit := make([]candidate, len(x.specs)), stemmer{}, 0
	words := strings.FieldsFunc(query, func(c rune) bool { return unicode.IsSpace(c) || strings.ContainsRune(",:;\"'`()", c) })
	seen := map[string]bool{}
	for i, word := range words {
		terms := stems.terms(word)
		if i > 0 { // "set up" is written as one word too
			if joined := stems.stem(words[i-1] + word); x.postings[joined] != nil || x.kindred[joined] != nil {
				terms = append(terms, joined)
			}
		}
		for _, term := range terms {
			if seen[term] || bit == mostTerms {
				continue
			}
			for tool, score := range x.match(term, strings.TrimSuffix(word, "s"), stems) {
				if all[tool].score += score; !english.IsStopWord(term) {
					all[tool].matched |= 1 << bit
				}
			}
			seen[term], bit = true, bit+1
		}
	}
	for i, spec := range x.specs {
		// A name that is one plain word, such as "search", is meant only if nothing else is asked for.
		if all[i].name = spec.Name; spec.Name == strings.TrimSpace(query) || slices.Contains(words, spec.Name) && len(stems.terms(spec.Name)) > 1 {
			all[i].score = math.Inf(1)
		}
	}
	return slices.DeleteFunc(all, func(c candidate) bool { return c.score == 0 })
}

// scores is what one term of a query adds to each tool's score.
type scores map[int]float64

// offer gives each tool of a list its BM25 score, unless it has a better one.
func (s scores) offer(list []posting, tools int, weight float64) scores {
	rarity := math.Log(1 + (float64(max(tools-len(list), 0))+0.5)/(float64(len(list))+0.5))
	for _, p := range list {
		s[p.tool] = max(s[p.tool], weight*rarity*p.frequency/(p.frequency+saturation))
	}
	return s
}

// match scores a term, and what may stand for it. word is how the query has it.
func (x *index) match(term, word string, stems stemmer) scores {
	s, tools := scores{}, len(x.specs)
	if english.IsStopWord(term) { // it still tells turn_on from turn_off
		return s.offer(x.postings[term], tools, byStopWord)
	}
	s.offer(x.postings[term], tools, 1)
	for _, other := range x.kindred[term] {
		s.offer(x.postings[other], tools, byKindred)
	}
	if len(word) == 2 && word == strings.ToUpper(word) { // "PRs"
		s.offer(x.initials[strings.ToLower(word)], tools, byInitials)
	}
	// People shorten words, as in "repo", and so do the names of tools.
	for i, _ := slices.BinarySearch(x.terms, term); len(term) >= shortestPrefix && i < len(x.terms) && strings.HasPrefix(x.terms[i], term); i++ {
		s.offer(x.postings[x.terms[i]], tools, byPrefix)
	}
	for end := shortestPrefix; end < len(term); end++ {
		s.offer(x.postings[term[:end]], tools, byPrefix)
		// They also join them, as in "rollback".
		if second := x.postings[stems.stem(term[end:])]; x.postings[term[:end]] != nil && second != nil {
			first := scores{}.offer(x.postings[term[:end]], tools, 1)
			for tool, score := range (scores{}).offer(second, tools, 1) {
				if first[tool] > 0 {
					s[tool] = max(s[tool], first[tool], score)
				}
			}
		}
	}
	return s
}
