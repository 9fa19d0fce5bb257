package memory

import (
	"slices"
	"strings"
)

// Match is Store.Search over records that the caller keeps, in the order in which they were put.
// read gives a record's content and time.
func Match[T any](records []T, read func(T) (content, createdAt string), query string, limit int) []T {
	type match struct {
		key    string
		record T
	}
	var matches []match
	query = Fold(query)
	for _, record := range slices.Backward(records) {
		if content, createdAt := read(record); query == "" || strings.Contains(Fold(content), query) {
			matches = append(matches, match{SortKey(createdAt), record})
		}
	}
	slices.SortStableFunc(matches, func(a, b match) int { return strings.Compare(b.key, a.key) })
	if limit > 0 {
		matches = matches[:min(limit, len(matches))]
	}
	found := make([]T, len(matches))
	for i := range matches {
		found[i] = matches[i].record
	}
	return found
}
