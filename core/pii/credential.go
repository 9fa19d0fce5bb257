package pii

import (
	"slices"
	"strings"
)

// credentials finds those known by their format, and those known by their context.
func (s *scan) credentials() {
	s.urlPasswords()
	if !s.wanted.has(credential) {
		return
	}
	s.keys()
	s.privateKeys()
	s.bearerTokens("Bearer ")
	s.bearerTokens("bearer ")
	s.assignments(":")
	s.assignments("=")
	s.passwordPhrases()
	s.curlPasswords()
}

// urlPasswords takes the password of scheme://user:password@host, which people often leave unescaped.
func (s *scan) urlPasswords() {
	for at := s.next("://", 0); at >= 0; at = s.next("://", at+1) {
		start := at + len("://")
		if hook := "hooks.slack.com/services/"; strings.HasPrefix(s.text[start:], hook) {
			s.named(start+len(hook), s.over(start+len(hook), inBase64), token)
		}
		colon, sign := -1, -1
		var isPort, isHost bool // what has come since the colon, and since the @
		for i := start; i < len(s.text) && s.text[i] > ' ' && !isAnyOf(s.text[i], "\"`") && !strings.HasPrefix(s.text[i:], "://"); i++ {
			c := s.text[i]
			if isAnyOf(c, "/?#,;|'<>()[\\") && (colon < 0 || isPort || isHost) {
				break
			}
			isPort = isDigit(c) && (isPort || i == colon+1)
			isHost = sign >= 0 && c != '@' && (isHost || c == '.' || c == ':')
			if c == '@' {
				sign = i
			} else if c == ':' && colon < 0 {
				colon = i
			}
		}
		if sign < 0 {
			continue
		}
		s.logins = append(s.logins, sign)
		if colon >= 0 && colon < sign && !isPlaceholder(s.text[colon+1:sign]) {
			s.add(colon+1, sign, credential)
		} else if user := strings.TrimSuffix(s.text[start:sign], ":"); isNamed(token, user) && looksRandom(user) {
			s.add(start, sign, credential)
		}
	}
}

func inBearerToken(c byte) bool { return inDottedKey(c) || isAnyOf(c, "~+/=|") }

// withoutScheme gives the token in the value of an Authorization header.
func withoutScheme(value string) string {
	for _, scheme := range [...]string{"bearer ", "basic ", "token ", "bot "} {
		if len(value) > len(scheme) && strings.EqualFold(value[:len(scheme)], scheme) {
			return value[len(scheme):]
		}
	}
	return value
}

func inUnquoted(c byte) bool { return c > ' ' && c != '"' && c != '\'' && c != '`' && c != '\\' }

// passwordPhrases takes what follows "password is", --password and <password>.
func (s *scan) passwordPhrases() {
	const anchor = "word" // w is the rarest of its letters
	for at := s.next(anchor, 0); at >= 0; at = s.next(anchor, at) {
		before := s.text[:at]
		at += len(anchor)
		if !strings.HasSuffix(before, "ass") {
			continue
		}
		switch after := s.text[at:]; {
		case strings.HasPrefix(after, ">") && (strings.HasSuffix(before, "<pass") || strings.HasSuffix(before, "<Pass")):
			end := s.over(at+1, func(c byte) bool { return c != '<' && c != '\n' })
			if strings.HasPrefix(s.text[end:], "</") {
				s.named(at+1, end, credential)
			}
		case strings.HasPrefix(after, " is ") || (strings.HasPrefix(after, " ") && strings.HasSuffix(before, "--pass")):
			start, end, isLiteral := s.assigned(len(s.text)-len(strings.TrimPrefix(after, " is")), "")
			if isLiteral && (count(s.text[start:end], inKey) < end-start || count(s.text[start:end], isDigit) > 0 || !isBlank(s.text[start-1])) {
				s.named(start, end, credential)
			}
			at = end
		}
	}
}

// curlPasswords takes the password of curl -u user:password.
func (s *scan) curlPasswords() {
	const longestCommand = 512
	for at := s.next("-u ", 0); at >= 0; at = s.next("-u ", at+1) {
		if s.at(at-1) != ' ' || !strings.Contains(s.text[max(0, at-longestCommand):at], "curl ") {
			continue
		}
		start := s.over(at+len("-u "), func(c byte) bool { return c == '"' || c == '\'' })
		end := s.over(start, inUnquoted)
		if colon := strings.IndexByte(s.text[start:end], ':'); colon >= 0 {
			s.named(start+colon+1, end, credential)
		}
	}
}

func (s *scan) bearerTokens(scheme string) {
	for at := s.next(scheme, 0); at >= 0; at = s.next(scheme, at+1) {
		start := at + len(scheme)
		value := strings.TrimRight(s.text[start:s.over(start, inBearerToken)], ".")
		if len(value) >= 8 && (count(value, isDigit) > 0 || len(value) >= 24 || looksRandom(value)) && !isPlaceholder(value) {
			s.add(start, start+len(value), credential)
		}
	}
}

// assignments takes the values of password=..., "api_key": "..." and their like, in settings, headers, queries and code.
func (s *scan) assignments(sign string) {
	for at := s.next(sign, 0); at >= 0; at = s.next(sign, at) {
		name := s.nameBefore(at)
		at++
		label := labelOfKey(name, none)
		if (label != credential && label != token) || isAnyOf(s.at(at), ":") || (s.at(at) == '=' && sign == "=") || strings.HasSuffix(s.text[:at], "[REDACTED:") {
			continue
		}
		start, end, isLiteral := s.assigned(at, name)
		if isLiteral {
			s.named(start, end, label)
		}
		at = end
	}
}

// nameBefore gives the name, quoted or not, that comes before a colon or an equals sign.
func (s *scan) nameBefore(end int) string {
	floor := max(0, end-longestLabel)
	for end > floor && isAnyOf(s.text[end-1], " \"'\\]*") {
		end--
	}
	start := end
	if isDigit(s.at(end-1)) && isDigit(s.at(end-2)) {
		return "" // a time, most often
	}
	for start > floor && (inKey(s.text[start-1]) || s.text[start-1] > '~' || (s.text[start-1] == ' ' && isLetter(s.at(start-2)))) {
		start--
	}
	return s.text[start:end]
}

// assigned finds the value after a colon or an equals sign, and reports whether it is a literal.
func (s *scan) assigned(at int, name string) (start, end int, isLiteral bool) {
	if strings.HasPrefix(s.text[at:], "** ") {
		at += len("**") // a label in bold
	}
	if isAnyOf(s.at(at), "=>") {
		at++ // := or =>
	}
	start = s.over(at, isBlank)
	for _, quote := range [...]string{`"`, `'`, "`", `\"`} {
		if !strings.HasPrefix(s.text[start:], quote) {
			continue
		}
		start += len(quote)
		for end = start; end < len(s.text) && s.text[end] != '\n' && !strings.HasPrefix(s.text[end:], quote); end++ {
			if s.text[end] == '\\' && end+1 < len(s.text) {
				end++
			}
		}
		// A quote that is never closed, or that a space follows, ends a prompt such as "Password: ".
		return start, end, strings.HasPrefix(s.text[end:], quote) && !isAnyOf(s.at(start), " ),")
	}
	if rest := withoutScheme(s.text[start:]); len(rest) < len(s.text)-start {
		return start, s.over(len(s.text)-len(rest), inBearerToken), true
	}
	// In a query or a connection string, more settings follow.
	end = start
	for inUnquoted(s.at(end)) && !s.startsSetting(end) {
		end++
	}
	value := strings.TrimRight(s.text[start:end], ",;:.)}")
	isSetting := s.text[at-1] == '=' && start == at && len(value) == end-start
	endsLine := isAnyOf(s.at(s.over(end, isBlank)), "\x00\r\n#\\") && len(value) == end-start
	return start, start + len(value), isUnquotedLiteral(value, name, isSetting || (endsLine && !strings.Contains(value, "_")) || s.startsSetting(end))
}

// startsSetting reports whether &name= or ;name= is at at.
func (s *scan) startsSetting(at int) bool {
	if !isAnyOf(s.at(at), "&;,") {
		return false
	}
	end := s.over(at+1, inKey)
	return end > at+1 && s.at(end) == '='
}

// isUnquotedLiteral tells a secret without quotes from an expression, a type or the start of a sentence.
// A plain word counts only where it is all of a setting's value.
func isUnquotedLiteral(value, name string, isWhole bool) bool {
	if len(value) < 3 || isAnyOf(value[0], "{[(|>") || (name == "PWD" && value[0] == '/') {
		return false
	}
	if call := strings.IndexAny(value, "([<"); call > 0 && count(value[:call], inDottedKey) == call &&
		(count(value[:call], isDigit) == 0 || strings.ContainsAny(value[:call], "._")) {
		return false
	}
	isName := count(value, func(c byte) bool { return isLetter(c) || c == '_' || c == '.' || c > '~' }) == len(value)
	if !isName || (len(value) >= 2*shortestKeyLine && count(value, isUpper)*4 > len(value) && count(value, isLower)*4 > len(value)) {
		return true
	}
	_, word := cutLastWord(value)
	label := meaning(word)
	return isWhole && !strings.Contains(value, ".") && (value == "secret" || (label != credential && label != token))
}

// isPlaceholder reports whether a value only stands for a secret: a variable, a mask, a marker, a type or a flag.
func isPlaceholder(value string) bool {
	if strings.Trim(value, "*xX.-:•") == "" || hasAnyPrefix(value, "${", "$(", "{{", "%(", "%s", "["+markerWord, "YOUR_", "your_", "your-") {
		return true
	}
	if first, last := value[0], value[len(value)-1]; (first == '<' && last == '>') || (first == '{' && last == '}' && count(value, isWord) == len(value)-2) ||
		(first == '$' && len(value) > 1 && count(value, func(c byte) bool { return isUpper(c) || c == '_' }) == len(value)-1) {
		return true
	}
	var buffer [16]byte
	return slices.Contains([]string{"true", "false", "yes", "no", "null", "nil", "none", "undefined", "str", "string", "bytes", "bool", "boolean",
		"required", "optional"}, string(lowered(value, &buffer)))
}
