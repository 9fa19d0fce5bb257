package pii

import (
	"sort"
	"unicode"
	"unicode/utf8"
)

// shifts maps places in a folded text back. Each entry gives the ends of a folded character, in both texts.
type shifts []shift

type shift struct {
	folded, original int
	dropped          bool
}

// original gives the place in the original text. An invisible character at the edge of a finding is left outside it.
func (all shifts) original(at int, isStart bool) int {
	i := sort.Search(len(all), func(i int) bool {
		return all[i].folded > at || (all[i].folded == at && all[i].dropped && !isStart)
	})
	if i == 0 {
		return at
	}
	return all[i-1].original + at - all[i-1].folded
}

// fold writes the digits of every script, full-width forms, and Unicode's spaces and dashes as ASCII, and drops
// invisible characters, so that the rules need know only ASCII. Unicode's normal forms leave most digits alone.
func fold(text string) (string, shifts) {
	var out []byte
	var moved shifts
	copied, afterGroup := 0, -1
	for at := skipASCII(text, 0); at < len(text); at = skipASCII(text, at) {
		r, size := utf8.DecodeRuneInString(text[at:])
		start := at
		at += size
		c, folds := toASCII(r)
		if c == '-' && r != '－' {
			// Between words a dash is punctuation, and joins nothing.
			folds = (start == afterGroup || (start > 0 && isAnyOf(text[start-1], "0123456789) "))) && at < len(text) && !isLetter(text[at])
		}
		if !folds {
			continue
		}
		if out == nil {
			out = make([]byte, 0, len(text))
		}
		if out = append(out, text[copied:start]...); c != 0 {
			out = append(out, c)
		}
		copied, afterGroup = at, at
		moved = append(moved, shift{len(out), at, c == 0})
	}
	if out == nil {
		return text, nil
	}
	return string(append(out, text[copied:]...)), moved
}

func skipASCII(text string, at int) int {
	for ; at+8 <= len(text); at += 8 {
		if t := text[at : at+8]; t[0]|t[1]|t[2]|t[3]|t[4]|t[5]|t[6]|t[7] >= utf8.RuneSelf {
			break
		}
	}
	for at < len(text) && text[at] < utf8.RuneSelf {
		at++
	}
	return at
}

// toASCII gives what stands for r, which is 0 for an invisible character.
func toASCII(r rune) (c byte, folds bool) {
	switch {
	case r == 'ー' || r == 'ｰ' || r == '−' || r == '·' || r == '•' || r == '・':
		return '-', true
	case (r >= 'À' && r < '֊') || (r >= 'ぁ' && r < 0xA000) || (r >= '가' && r <= '힣'):
		return 0, false // most of the world's letters, without a look-up
	case r >= '！' && r <= '～':
		return byte(r - '！' + '!'), true
	case r == '\u066b': // the Arabic decimal separator
		return '.', true
	case unicode.IsDigit(r):
		// Unicode keeps digits in runs from 0 to 9, and some runs adjoin.
		zero := r
		for unicode.IsDigit(zero - 1) {
			zero--
		}
		return '0' + byte((r-zero)%10), true
	case unicode.Is(unicode.Zs, r):
		return ' ', true
	case unicode.Is(unicode.Pd, r):
		return '-', true
	}
	return 0, unicode.Is(unicode.Cf, r)
}
