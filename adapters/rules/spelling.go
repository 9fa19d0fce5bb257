package rules

import (
	"slices"
	"strings"
	"unicode"

	"github.com/tidwall/match"
)

const (
	// maxSpelledBytes is the longest name or pattern that is compared, since the work grows faster than the length.
	maxSpelledBytes = 160

	// shortWord is the length below which one edit more likely makes another word than a slip.
	shortWord = 4

	// verbs begin a tool's own name. They tell the prefix in crm_delete_user from the first word in get_user_profile.
	verbs = " add append apply approve archive book call cancel charge check clear close commit copy count create delete deploy describe" +
		" destroy disable download drop edit enable exec execute export fetch find get grant import insert install invite kill list load" +
		" lookup make merge modify move open patch pay post preview publish purge push put query read refund remove rename replace reset" +
		" restart restore revoke run save search send set show start stop submit transfer update upload validate view wipe write "
)

// spelling is a name or pattern as its words in lower case, whole or without what may be a server's prefix.
type spelling struct {
	words  []string
	joined string // with _ between the words
	solid  string // with nothing between them
	cut    bool   // a prefix was taken off
	guess  bool   // nothing shows that it was a prefix
}

func spell(words []string) spelling {
	return spelling{words: words, joined: strings.Join(words, "_"), solid: strings.Join(words, "")}
}

// spellings gives text whole, and then without each possible prefix.
func spellings(text string) []spelling {
	if len(text) > maxSpelledBytes {
		return nil
	}
	words, gaps := split(text)
	if len(words) == 0 {
		return nil
	}
	all := []spelling{spell(words)}
	hasVerb := false
	for i := 1; i < len(words); i++ {
		hasVerb = hasVerb || isVerb(words[i-1])
		marked := strings.Contains(gaps[i], "__") || strings.ContainsAny(gaps[i], "./:")
		if rest := spell(words[i:]); (marked || !hasVerb) && literal(rest.solid) != "" {
			rest.cut, rest.guess = true, !marked && !isVerb(words[i])
			all = append(all, rest)
		}
	}
	return all
}

// split gives the words of text, and what stands before each. Wildcards count as letters.
func split(text string) (words, gaps []string) {
	gap, previous := "", '_'
	for _, r := range text {
		switch {
		case !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '*' && r != '?':
			gap += string(r)
		case gap != "" || words == nil || unicode.IsUpper(r) && unicode.IsLower(previous):
			words, gaps, gap = append(words, string(unicode.ToLower(r))), append(gaps, gap), ""
		default:
			words[len(words)-1] += string(unicode.ToLower(r))
		}
		previous = r
	}
	return words, gaps
}

func isVerb(word string) bool { return strings.Contains(verbs, " "+literal(word)+" ") }

func literal(word string) string { return strings.Trim(word, "*?") }

// resembles reports whether a pattern was probably written for the name.
func (pattern spelling) resembles(name spelling) bool {
	if pattern.guess || name.guess {
		return pattern.cut != name.cut && pattern.joined == name.joined
	}
	if covers(pattern.joined, name.joined) {
		return true
	}
	inPhrase := strings.Contains(strings.Trim(pattern.joined, "*?_"), "_")
	for i, word := range pattern.words {
		for _, meant := range name.words {
			if written := literal(word); isSlip(written, meant, inPhrase) {
				mended := slices.Clone(pattern.words)
				if mended[i] = strings.Replace(word, written, meant, 1); covers(strings.Join(mended, "_"), name.joined) {
					return true
				}
			}
		}
	}
	if len(pattern.words) == len(name.words) {
		return false
	}
	written, meant := pattern.solid, name.solid
	return written == meant || literal(written) == written && isSlip(written, meant, false)
}

// covers matches word by word. A star may stand for no word at all, as in delete_* for delete.
func covers(glob, text string) bool {
	if strings.HasPrefix(glob, "*_") {
		text = "_" + text
	}
	if strings.HasSuffix(glob, "_*") {
		text += "_"
	}
	matched, _ := match.MatchLimit(text, glob, stepsPerByte)
	return matched
}

// isSlip reports whether two words differ by a plural, or by one letter added, dropped, changed or swapped.
// Other words around a short one, as in run_sq, make a slip likelier.
func isSlip(written, meant string, inPhrase bool) bool {
	a, b := []rune(written), []rune(meant)
	if len(a) > len(b) {
		a, b = b, a
	}
	shorter, longer, start := len(a), len(b), 0
	for start < shorter && a[start] == b[start] {
		start++
	}
	for a, b = a[start:], b[start:]; len(a) > 0 && a[len(a)-1] == b[len(b)-1]; {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	switch {
	case shorter < 2 || len(b) == 0:
		return false
	case slices.ContainsFunc(b, unicode.IsDigit) && !slices.ContainsFunc(a, unicode.IsLetter):
		return false // v1 and v2
	case len(a) == 2 && len(b) == 2:
		return a[0] == b[1] && a[1] == b[0] && longer > 2
	case longer < shortWord && !inPhrase:
		return false
	case len(a) == 1 && len(b) == 1:
		return start > 0 || longer > shortWord // not get and set, or bash and hash
	case len(a) == 0 && len(b) == 1:
		return true
	}
	ending := string(a) + ">" + string(b)
	return start+len(b) == longer && (ending == ">es" || ending == "y>ies")
}
