// Package secret keeps credentials out of messages that quote a server, since servers echo what they were sent.
package secret

import (
	"cmp"
	"encoding/base64"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"github.com/libpraxo/libpraxo/core/jsontext"
)

// minBytes spares switches such as DEBUG=1: hiding those would garble every message.
const minBytes = 4

// Scrubber replaces the secrets that were added to it by Mask. Adding to a copy leaves the original as it is.
type Scrubber struct {
	Mask    string
	secrets []string // longest first, so that one secret within another leaves no remainder
}

// Add adds values, as they are and as they look in JSON and in a URL.
func (s *Scrubber) Add(values ...string) {
	all := slices.Clone(s.secrets)
	for _, value := range values {
		if value = strings.TrimSpace(value); len(value) >= minBytes {
			quoted := jsontext.Quote(value)
			escaped := quoted[1 : len(quoted)-1]
			all = append(all, value, url.QueryEscape(value), escaped, strings.ReplaceAll(escaped, "/", `\/`))
		}
	}
	slices.SortFunc(all, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	s.secrets = slices.Compact(all)
}

// AddHeader adds a header's value, and the token after a scheme such as Bearer.
func (s *Scrubber) AddHeader(value string) {
	_, token, _ := strings.Cut(value, " ")
	s.Add(value, token)
}

// AddURL adds an address's credentials and the values of its query.
func (s *Scrubber) AddURL(address *url.URL) {
	if user := address.User; user != nil {
		password, _ := user.Password()
		s.Add(user.Username(), password, BasicToken(user))
	}
	for _, values := range address.Query() {
		s.Add(values...)
	}
}

// BasicToken gives credentials as HTTP's Basic scheme sends them.
func BasicToken(user *url.Userinfo) string {
	password, _ := user.Password()
	return base64.StdEncoding.EncodeToString([]byte(user.Username() + ":" + password))
}

// Scrub gives text without the secrets.
func (s *Scrubber) Scrub(text string) string {
	for _, secret := range s.secrets {
		text = strings.ReplaceAll(text, secret, s.Mask)
	}
	return text
}

// Message is Scrub for an error's text. It also cuts the text to limit bytes, mends bad UTF-8, and blanks the
// control characters, which could steer a terminal. Line feeds stay.
func (s *Scrubber) Message(text string, limit int) string {
	if text = s.Scrub(text); len(text) > limit {
		text = strings.ToValidUTF8(text[:limit], "") + "…"
	}
	return strings.TrimSpace(strings.Map(func(c rune) rune {
		if unicode.IsControl(c) && c != '\n' {
			return ' '
		}
		return c
	}, text))
}

// TrimPartial removes the end of a secret from the start of a text whose beginning was cut off.
func (s *Scrubber) TrimPartial(text string) string {
	longest := 0
	for _, secret := range s.secrets {
		for n := len(secret); n > longest; n-- {
			if strings.HasPrefix(text, secret[len(secret)-n:]) {
				longest = n
			}
		}
	}
	return text[longest:]
}
