package schema

import (
	"fmt"
	"regexp"
	"strings"
	"sync"

	"github.com/libpraxo/libpraxo/core/jsontext"
)

// The insides of character classes.
const (
	spaces = `\t-\r \xa0\x{1680}\x{2000}-\x{200a}\x{2028}\x{2029}\x{202f}\x{205f}\x{3000}\x{feff}`
	others = `\x00-\x08\x0e-\x1f!-\x9f\xa1-\x{167f}\x{1681}-\x{1fff}\x{200b}-\x{2027}\x{202a}-\x{202e}` +
		`\x{2030}-\x{205e}\x{2060}-\x{2fff}\x{3001}-\x{fefe}\x{ff00}-\x{10ffff}`
	anything = `\x00-\x{10ffff}`
)

// ecmaToken matches each piece of a pattern that may need rewriting, or that changes how later ones are read.
var ecmaToken = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?s)\\u[dD][89abAB][[:xdigit:]]{2}\\u[dD][c-fC-F][[:xdigit:]]{2}|\\u[[:xdigit:]]{4}|\\u\{[[:xdigit:]]+\}|` +
		`\\c[A-Za-z]|\\[pP]\{(?:General_Category|gc|Script|sc)=|\\Q.*?(?:\\E|$)|\\.|\[:\^?[a-z]+:\]|\[\^?|\]|\.|` +
		`\(\?(?:[imU]*s|<?[=!]|P?<\w+>)`)
})

// fromECMA rewrites the ECMA-262 syntax that RE2 lacks or reads differently. RE2's own additions pass through.
// Each look-around becomes a named group, and the pattern's own groups lose their names.
func fromECMA(pattern string) string {
	var out strings.Builder
	var inClass, dotAll bool
	for {
		at := ecmaToken().FindStringIndex(pattern)
		if at == nil {
			return out.String() + pattern
		}
		out.WriteString(pattern[:at[0]])
		token := pattern[at[0]:at[1]]
		pattern = pattern[at[1]:]
		switch {
		case token[0] == '\\':
			token = fromECMAEscape(token, inClass)
		case inClass:
			inClass = token != "]"
		case token == "[" && strings.HasPrefix(pattern, "]"):
			token, inClass = "[^"+anything, true
		case token == "[^" && strings.HasPrefix(pattern, "]"):
			token, inClass = "["+anything, true
		case token == "[", token == "[^":
			inClass = true
		case assertionName(token) != "":
			token = "(?P<" + assertionName(token) + ">"
		case strings.HasSuffix(token, ">"):
			token = "("
		case token[0] == '(':
			dotAll = true
		case token == "." && !dotAll:
			token = `[^\n\r\x{2028}\x{2029}]`
		}
		out.WriteString(token)
	}
}

func fromECMAEscape(escape string, inClass bool) string {
	switch letter, rest := escape[1], escape[2:]; {
	case letter == 's' && inClass:
		return spaces
	case letter == 'S' && inClass:
		return others
	case letter == 's':
		return "[" + spaces + "]"
	case letter == 'S':
		return "[" + others + "]"
	case letter == 'b' && inClass:
		return `\x08`
	case letter == 'Z' && !inClass: // Python's end of the text, which pydantic passes on
		return `\z`
	case rest == "":
		return escape
	case letter == 'c':
		return fmt.Sprintf(`\x%02x`, rest[0]%32)
	case letter == 'p', letter == 'P':
		return escape[:len(`\p{`)]
	case letter == 'u' && rest[0] == '{':
		return `\x` + rest
	case letter == 'u' && len(rest) == len("0000"):
		return `\x{` + rest + `}`
	case letter == 'u':
		return fmt.Sprintf(`\x{%x}`, []rune(jsontext.Unquote(`"` + escape + `"`))[0])
	}
	return escape
}
