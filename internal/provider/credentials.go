package provider

import (
	"cmp"
	"encoding/base64"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/core/wire"
)

// findKey gives the key for an address, or why no request should be sent without one.
func findKey(cfg *Config, env map[string]string, base *url.URL) (key string, missing error) {
	var vars []string
	switch ownAddress := base.Scheme == "https" && cmp.Or(base.Port(), "443") == "443"; {
	case cfg.APIKey != "":
		return strings.TrimSpace(cfg.APIKey), nil
	case cfg.APIKeyEnv != "":
		vars = []string{cfg.APIKeyEnv}
	case ownAddress:
		vars = vendorAt(base).keyVars
	}
	for _, name := range vars {
		if key = strings.TrimSpace(env[name]); key != "" {
			return key, nil
		}
	}
	switch {
	case cfg.APIKeyEnv != "":
		// The name is not shown: it may be a key that was put in the wrong field.
		return "", fault.New(fault.ModelAuth, "the variable that apiKeyEnv names is not set")
	case len(vars) > 0 && len(cfg.Headers) == 0:
		return "", fault.New(fault.ModelAuth, "%s needs a key: set %s, apiKey or apiKeyEnv", base.Host, vars[0])
	}
	return "", nil
}

// requestHeader gives the header that every request shares.
func requestHeader(cfg *Config, protocol *Protocol, base *url.URL, keyHeader, key string) (http.Header, error) {
	header := http.Header{"Content-Type": {"application/json"}, "User-Agent": {"libpraxo/" + wire.Version}}
	for name, value := range protocol.Headers {
		header.Set(name, value)
	}
	if base.User != nil {
		header.Set("Authorization", "Basic "+basicToken(base.User))
	}
	if key != "" {
		if strings.EqualFold(keyHeader, "Authorization") {
			key = "Bearer " + key
		}
		header.Set(keyHeader, key)
	}
	for name, value := range cfg.Headers {
		header.Set(name, value)
	}
	for name, values := range header {
		if !httpguts.ValidHeaderFieldName(name) {
			return nil, Invalid("a header's name has a character that HTTP forbids")
		}
		if !httpguts.ValidHeaderFieldValue(values[0]) {
			return nil, Invalid("the value for the header %s has a character that HTTP forbids", name)
		}
	}
	return header, nil
}

func basicToken(user *url.Userinfo) string {
	password, _ := user.Password()
	return base64.StdEncoding.EncodeToString([]byte(user.Username() + ":" + password))
}

// secrets are the texts that no message may show, since servers echo what they were sent.
type secrets []string

// Hiding a shorter text than these would garble messages and protect nothing.
const (
	shortestKey   = 4
	shortestValue = 8 // of a header or query, which may or may not be a key
)

// add keeps a secret in each form in which it may come back.
func (s *secrets) add(secret string, shortest int) {
	if len(secret) < shortest {
		return
	}
	quoted := jsontext.Quote(secret)
	escaped := quoted[1 : len(quoted)-1]
	*s = append(*s, secret, url.QueryEscape(secret), escaped, strings.ReplaceAll(escaped, "/", `\/`))
	// The longest go first, so that one secret within another leaves no remainder.
	slices.SortFunc(*s, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	*s = slices.Compact(*s)
}

// addHeader keeps a header's value, and the token after a scheme such as Bearer.
func (s *secrets) addHeader(value string) {
	s.add(value, shortestValue)
	_, token, _ := strings.Cut(value, " ")
	s.add(token, shortestValue)
}

// addURL keeps an address's password and the values of its query.
func (s *secrets) addURL(address *url.URL) {
	if address.User != nil {
		password, _ := address.User.Password()
		s.add(cmp.Or(password, address.User.Username()), shortestKey)
		s.add(basicToken(address.User), shortestKey)
	}
	for _, values := range address.Query() {
		for _, value := range values {
			s.add(value, shortestValue)
		}
	}
}

func (s secrets) hide(text string) string {
	for _, secret := range s {
		text = strings.ReplaceAll(text, secret, "***")
	}
	return text
}
