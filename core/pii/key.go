package pii

import "strings"

// shortestKey is the length of the shortest credential that is known by its prefix, an AWS access key's id.
const shortestKey = 20

// keyPrefixes begin the keys and tokens of well-known services. Ordinary names begin with some of them too.
var keyPrefixes = [...]struct {
	prefix   string
	ordinary bool
}{
	{"sk-ant-", false}, {"sk-proj-", false}, {"sk-svcacct-", false}, {"sk-admin-", false}, {"sk-or-", false}, {"sk-", true},
	{"gsk_", true}, {"xai-", true}, {"pplx-", true}, {"hf_", true}, {"r8_", true}, {"nvapi-", false}, {"tvly-", false}, {"lsv2_", false},
	{"ghp_", false}, {"gho_", false}, {"ghu_", false}, {"ghs_", false}, {"ghr_", false}, {"github_pat_", false},
	{"glpat-", false}, {"glrt-", false}, {"gldt-", false}, {"glptt-", false}, {"glsa_", false}, {"ATATT", false},
	{"xoxb-", false}, {"xoxp-", false}, {"xoxa-", false}, {"xoxr-", false}, {"xoxs-", false}, {"xoxe-", false}, {"xoxc-", false}, {"xapp-", true},
	{"sk_live_", false}, {"sk_test_", false}, {"rk_live_", false}, {"rk_test_", false}, {"whsec_", false}, {"sk_", true},
	{"sq0atp-", false}, {"sq0csp-", false}, {"shpat_", false}, {"shpss_", false}, {"shpca_", false},
	{"AKIA", true}, {"ASIA", true}, {"AIza", false}, {"GOCSPX-", false}, {"dop_v1_", false}, {"doo_v1_", false}, {"dapi", true},
	{"npm_", true}, {"pypi-AgE", false}, {"rubygems_", true}, {"dckr_pat_", false}, {"sbp_", true}, {"sb_secret_", false},
	{"lin_api_", false}, {"ntn_", true}, {"figd_", false}, {"PMAK-", false}, {"sntrys_", false}, {"xkeysib-", false},
	{"tskey-", false}, {"pcsk_", false}, {"pat-na1-", false}, {"pat-eu1-", false}, {"AGE-SECRET-KEY-1", false},
}

func inKey(c byte) bool       { return isWord(c) || c == '-' }
func inDottedKey(c byte) bool { return inKey(c) || c == '.' }

// keys looks into each word that is long enough to be a key. Reading backward from where one would end skips most of prose.
func (s *scan) keys() {
	text := s.text
	for start := 0; start+shortestKey <= len(text); {
		at := start + shortestKey - 1
		for at >= start && inDottedKey(text[at]) {
			at--
		}
		if at >= start {
			start = at + 1
			continue
		}
		end := s.over(start+shortestKey, inDottedKey)
		for ; start+shortestKey <= end; start++ {
			if isLetter(text[start]) && s.startsWord(start) {
				if keyEnd := s.keyEnd(start, end); keyEnd > 0 {
					s.add(start, keyEnd, credential)
					start = keyEnd
				}
			}
		}
		start = end
	}
}

// keyEnd gives the end of the key at start, in a word that goes on to end, or 0.
func (s *scan) keyEnd(start, end int) int {
	const enough = 80 // to judge by
	head := s.text[start:min(end, start+enough)]
	// A JSON Web Token's header begins with {", and so does a page's cursor, which has no dots.
	isJWT := strings.HasPrefix(head, "eyJ") && strings.Contains(s.text[start:min(end, start+4096)], ".") && !isAnyOf(s.at(start-1), "_-")
	if isJWT || (hasAnyPrefix(head, "ya29.", "SG.", "hvs.", "dp.pt.") && looksRandom(head)) {
		return start + len(strings.TrimRight(s.text[start:end], "."))
	}
	head, _, _ = strings.Cut(head, ".")
	for i := 0; i < len(keyPrefixes) && len(head) >= shortestKey; i++ {
		known := &keyPrefixes[i]
		if known.prefix[0] == head[0] && strings.HasPrefix(head, known.prefix) && (!known.ordinary || looksRandom(head[len(known.prefix):])) {
			return s.over(start, inKey)
		}
	}
	return 0
}

// looksRandom tells a key from words joined by hyphens, underscores or capitals.
func looksRandom(text string) bool {
	run, longest := 0, 0
	for i := range len(text) {
		if run++; !isAlphanumeric(text[i]) {
			run = 0
		}
		longest = max(longest, run)
	}
	digits, upper, lower := count(text, isDigit), count(text, isUpper), count(text, isLower)
	return longest >= 32 || (longest >= 16 && (digits > 0 || upper*4 > longest)) || (digits > 1 && upper*5 > len(text) && lower*5 > len(text))
}

const (
	pemBegin        = "BEGIN "
	pemEnd          = "END "
	pemLabel        = "PRIVATE KEY"
	shortestKeyLine = 16
)

// privateKeys takes PEM, OpenSSH and PGP private keys, also those whose start or end was cut off.
func (s *scan) privateKeys() {
	opened, floor := -1, 0
	finishCutOff := func() {
		if opened >= 0 {
			s.add(opened, s.keyLinesAfter(floor), credential)
		}
	}
	for at := s.next(pemLabel, 0); at >= 0; at = s.next(pemLabel, at+1) {
		from := max(floor, at-len("-----BEGIN SSH2 ENCRYPTED "))
		start := from + strings.Index(s.text[from:at], "----")
		rest := strings.TrimLeft(strings.TrimPrefix(s.text[at+len(pemLabel):], " BLOCK"), " ")
		if start < from || !strings.HasPrefix(rest, "----") {
			continue
		}
		end := len(s.text) - len(rest) + len("----")
		if s.at(end) == '-' {
			end++
		}
		switch {
		case strings.Contains(s.text[start:at], pemBegin):
			finishCutOff()
			opened = start
		case opened >= 0:
			s.add(opened, end, credential)
			opened = -1
		default:
			s.add(s.keyLinesBefore(floor, start), end, credential)
		}
		floor = end
	}
	finishCutOff()
}

func inBase64(c byte) bool { return isAlphanumeric(c) || c == '+' || c == '/' || c == '=' }

// isKeyLine reports whether a line can be part of a private key.
func isKeyLine(line string) bool {
	line = strings.TrimSpace(line)
	return (len(line) >= shortestKeyLine || strings.HasSuffix(line, "=")) && count(line, inBase64) == len(line) ||
		hasAnyPrefix(line, "Proc-Type:", "DEK-Info:", "-----END ")
}

// keyLinesAfter gives the end of the lines of Base64 that follow at. Their breaks may be escaped, or have become spaces.
func (s *scan) keyLinesAfter(at int) (end int) {
	for end = at; at < len(s.text); {
		if c := s.text[at]; c <= ' ' {
			at++
			continue
		} else if c == '\\' {
			at += len(`\n`)
			continue
		}
		next := s.over(at, inBase64)
		if hasAnyPrefix(s.text[at:], "Proc-Type: ", "DEK-Info: ", "Version: ") {
			const longestHeader = 64
			for next-at < longestHeader && s.at(next) >= ' ' && s.at(next) <= '~' && s.at(next) != '\\' {
				next++
			}
		} else if next-at < shortestKeyLine && next < len(s.text) {
			break
		}
		at, end = next, next
	}
	return end
}

// keyLinesBefore gives the start of the lines of Base64 that come before at.
func (s *scan) keyLinesBefore(floor, at int) int {
	for {
		before := strings.TrimRight(s.text[floor:at], " \r\n")
		start := floor + strings.LastIndexByte(before, '\n') + 1
		if line := strings.TrimSpace(before[start-floor:]); line == "" || count(line, inBase64) < len(line) {
			return at
		}
		at = start
	}
}
