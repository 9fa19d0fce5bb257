package mcp

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/libpraxo/libpraxo/core/jsontext"
)

const (
	// Shorter values are switches such as DEBUG=1, and hiding them would garble every message.
	minSecretBytes = 4
	hidden         = "[redacted]"
)

// secrets are the texts that no error may show, longest first.
type secrets []string

// with gives a larger set, which also knows how the values look in JSON and in a URL.
func (s secrets) with(values ...string) secrets {
	all := slices.Clone(s)
	for _, value := range values {
		if value = strings.TrimSpace(value); len(value) >= minSecretBytes {
			quoted := jsontext.Quote(value)
			all = append(all, value, quoted[1:len(quoted)-1], url.QueryEscape(value))
		}
	}
	slices.SortFunc(all, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	return slices.Compact(all)
}

// withHeader adds each value, and the credential alone where a scheme such as Bearer precedes it.
func (s secrets) withHeader(header http.Header) secrets {
	for name := range header {
		_, credential, _ := strings.Cut(header.Get(name), " ")
		s = s.with(header.Get(name), credential)
	}
	return s
}

func (s secrets) scrub(text string) string {
	pairs := make([]string, 0, 2*len(s))
	for _, secret := range s {
		pairs = append(pairs, secret, hidden)
	}
	return strings.NewReplacer(pairs...).Replace(text)
}

// trimCut removes the rest of a secret from the start of a text whose beginning was cut off.
func (s secrets) trimCut(text string) string {
	longest := 0
	for _, secret := range s {
		for n := len(secret); n > longest; n-- {
			if strings.HasPrefix(text, secret[len(secret)-n:]) {
				longest = n
			}
		}
	}
	return text[longest:]
}
