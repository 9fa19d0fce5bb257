package builtin

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/kljensen/snowball/english"
)

// longestWord is the most bytes of a word that count. Anything longer is data, which nobody searches by its end.
const longestWord = 40

// stemmer keeps the stems that it has worked out, as descriptions repeat their words.
type stemmer map[string]string

func (s stemmer) stem(word string) string {
	stem, known := s[word]
	if !known {
		stem = english.Stem(strings.ToValidUTF8(word[:min(len(word), longestWord)], ""), true)
		s[word] = stem
	}
	return stem
}

// terms gives the stems of a text's words. A word in camel case counts whole too, so that "github" finds "GitHub".
func (s stemmer) terms(text string) (terms []string) {
	for word := range strings.FieldsFuncSeq(text, func(c rune) bool { return !unicode.In(c, unicode.Letter, unicode.Digit, unicode.Mark) }) {
		parts := split(word)
		if len(parts) > 1 && len(word) <= longestWord {
			parts = append(parts, word)
		}
		for _, part := range parts {
			terms = append(terms, s.stem(part))
		}
	}
	return terms
}

// split cuts a word where its case rises, as in getHTTPStatus, and at each character of a script without spaces.
func split(word string) (parts []string) {
	start, last := 0, ' '
	for i, c := range word {
		rest := word[i+utf8.RuneLen(c):]
		next, _ := utf8.DecodeRuneInString(rest)
		endsAcronym := unicode.IsLower(next) && rest != "s" // but not in URLs
		if i > start && (unspaced(c) || unspaced(last) || unicode.IsUpper(c) && (!unicode.IsUpper(last) || endsAcronym)) {
			parts, start = append(parts, word[start:i]), i
		}
		last = c
	}
	return append(parts, word[start:])
}

func unspaced(c rune) bool {
	return c >= utf8.RuneSelf && unicode.In(c, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai)
}

// kindred has, on each line, words that tools and queries use for the same thing.
const kindred = `create add new make insert open schedule setup
get read fetch retrieve show view lookup check
list enumerate show browse
search find lookup query
update edit modify change set patch
delete remove destroy cancel drop
write save store put
send post
reply respond answer
run execute
start launch begin
stop halt end terminate
restart reboot
undo revert rollback
enable activate
disable deactivate suspend
copy duplicate clone
navigate visit open
issue ticket bug
error exception failure
folder directory
image photo picture
email mail
server machine host
database db
kubernetes k8s
user account member`
