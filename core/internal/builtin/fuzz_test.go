package builtin

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/libpraxo/libpraxo/core/internal/prompt"
	"github.com/libpraxo/libpraxo/core/wire"
)

// A tool is found by its name and by each word of its description, in any script, and no search repeats a tool.
func FuzzSearch(f *testing.F) {
	f.Add("getHTTPStatus", "Lists the URLs of Ünïcode 東京 files", "set up PRs")
	f.Add("a-1", "'s é́ ies", "")
	f.Fuzz(func(t *testing.T, name, description, query string) {
		if !utf8.ValidString(name+" "+description+" "+query) || name == "" || name != strings.TrimSpace(name) || name == "other" || len(name+description) > longestQuery {
			return
		}
		x := newIndex([]wire.ToolSpec{{Name: "other", Description: "Create a ticket."}, {Name: name, Description: description}})
		if found := x.best(query, nil, 5); len(found) > 2 || len(slices.Compact(found)) != len(found) {
			t.Fatalf("the query finds %q", found)
		}
		if found := x.best(name, nil, 5); !slices.Contains(found, name) {
			t.Fatalf("the name finds %q", found)
		}
		for word := range strings.FieldsSeq(description) {
			if found := x.best(word, nil, 5); len(stemmer{}.terms(word)) > 0 && !slices.Contains(found, name) {
				t.Fatalf("%q finds %q", word, found)
			}
		}
	})
}

// The pages of a result add up to it, each note leads to the next page, and a search finds what is there.
func FuzzReadResult(f *testing.F) {
	f.Add("Grüße aus İstanbul und 東京, \"zitiert\"", "GRÜßE", uint8(5))
	f.Fuzz(func(t *testing.T, text, query string, size uint8) {
		if !utf8.ValidString(text+" "+query) || query == "" {
			return
		}
		result, pageBytes := &whole{text, prompt.Bookmark{Call: prompt.Checksum("c"), Text: prompt.Checksum(text)}}, int(size)+utf8.UTFMax
		var read string
		for more := true; more; {
			page := result.page(len(read), pageBytes)
			end := strings.LastIndex(page, "\n[bytes ")
			read += page[:end]
			_, id, invited := strings.Cut(page[end:], "use the id ")
			mark, ok := prompt.ReadBookmark(strings.TrimSuffix(id, "]"))
			if more = invited; !utf8.ValidString(page) || invited && (end == 0 || !ok || mark.Offset != len(read)) {
				t.Fatalf("after %d bytes: %q", len(read), page)
			}
		}
		if read != text {
			t.Fatalf("the pages give %q", read)
		}
		if found := result.search(query, 0, pageBytes); !utf8.ValidString(found) || strings.Contains(text, query) && !strings.HasPrefix(found, "[from offset") {
			t.Fatalf("the search gives %q", found)
		}
	})
}
