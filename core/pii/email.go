package pii

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// emails takes the addresses around each sign, which is an @ or its URL encoding.
func (s *scan) emails(sign string) {
	floor := 0
	for at := s.next(sign, 0); at >= 0; at = s.next(sign, floor) {
		start, host := s.localPart(floor, at), at+len(sign)
		floor = host
		end := host + len(mailDomain(s.text[host:]))
		if _, isLogin := slices.BinarySearch(s.logins, at); start < at && end > host && !isLogin && !s.isRemote(s.text[start:at], end) {
			s.add(start, end, email)
			floor = end
		}
	}
}

func inDomain(r rune) bool {
	if r < utf8.RuneSelf {
		return isAlphanumeric(byte(r)) || r == '.' || r == '-'
	}
	return unicode.In(r, unicode.Latin, unicode.Cyrillic, unicode.Greek, unicode.Mn)
}

// localPart gives the start of the name before an @.
func (s *scan) localPart(floor, at int) int {
	name := s.text[floor:at]
	start := floor + len(strings.TrimRightFunc(name, func(r rune) bool { return inDomain(r) || r == '_' || r == '%' || r == '+' }))
	if start == at {
		// Other scripts may put no space before the name, so its start is unknown.
		const longestName = 24
		from := max(floor, at-longestName)
		return from + len(strings.TrimRightFunc(s.text[from:at], unicode.IsLetter))
	}
	if s.at(start-1) == '\\' && isAnyOf(s.text[start], "nrt") && start+1 == at {
		return at // an escaped line break, and a decorator
	}
	if strings.Trim(s.text[start:at], "+-.") == "" {
		return at // a decorator in a diff
	}
	return start
}

// mailDomain gives the domain with which text begins, or "" if that is a version or the rest of a file's name.
func mailDomain(text string) string {
	domain := text[:len(text)-len(strings.TrimLeftFunc(text, inDomain))]
	if version := strings.TrimLeft(strings.TrimPrefix(domain, "v"), "0123456789"); len(version) > 1 && version[0] == '.' && isDigit(version[1]) &&
		strings.Count(domain, ".") > 2 {
		return ""
	}
	for dot := strings.LastIndexByte(domain, '.'); dot > 0; dot = strings.LastIndexByte(domain, '.') {
		end := dot + 1
		for end < len(domain) && isLetter(domain[end]) {
			end++
		}
		if end-dot > 2 && !isFileExtension(domain[dot+1:end]) {
			if dot == 2 && isDigit(domain[0]) && domain[1] == 'x' && domain[dot+1:end] != "com" {
				return "" // an image's scale
			}
			return domain[:end]
		}
		domain = domain[:dot]
	}
	return ""
}

// isFileExtension knows common extensions that are no top-level domain.
func isFileExtension(word string) bool {
	var buffer [16]byte
	switch string(lowered(word, &buffer)) {
	case "png", "jpg", "jpeg", "gif", "svg", "webp", "avif", "heic", "ico", "bmp", "tif", "tiff", "pdf", "txt", "csv", "log", "html", "xml",
		"js", "mjs", "cjs", "jsx", "ts", "tsx", "css", "json", "yaml", "yml", "toml", "lock", "patch", "conf", "rb", "wasm",
		"tar", "gz", "tgz", "xz", "whl", "jar", "service", "socket", "timer", "mount", "slice":
		return true
	}
	return false
}

// isRemote reports whether user@host goes on to a path, as for git and scp. After the colon of an address comes a
// space, or a password or another field.
func (s *scan) isRemote(user string, end int) bool {
	if s.at(end) != ':' {
		return user == "git" && (strings.HasSuffix(s.text[:end], "@github.com") || strings.HasSuffix(s.text[:end], "@gitlab.com"))
	}
	const longestPath = 256
	inPath := func(c byte) bool { return inDottedKey(c) || c == '/' || c == '~' }
	path := s.text[end+1 : min(s.over(end+1, inPath), end+longestPath)]
	return path != "" && (user == "git" || (!isDigit(path[0]) && strings.ContainsAny(path, "/~")) || strings.HasSuffix(strings.TrimRight(path, "."), ".git"))
}
