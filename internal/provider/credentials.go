package provider

import (
	"cmp"
	"net/http"
	"net/url"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/wire"
	"github.com/libpraxo/libpraxo/internal/secret"
)

// findKey gives the key for an address, or why no request should be sent without one.
func findKey(cfg *Config, env map[string]string, base *url.URL) (key string, missing error) {
	var vars []string
	switch ownAddress := base.Scheme == "https" && cmp.Or(base.Port(), "443") == "443"; {
	case cfg.fetchesKey():
		return "", nil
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

// authenticate makes the header that every request shares, and notes the secrets in it.
func (m *model) authenticate(base *url.URL, env map[string]string) error {
	key, missing := findKey(&m.config, env, base)
	m.secrets.Add(key)
	m.secrets.AddURL(base)
	header := http.Header{"Content-Type": {"application/json"}, "User-Agent": {"libpraxo/" + wire.Version}}
	m.keyless, m.missingKey = header, missing
	for name, value := range m.protocol.Headers {
		header.Set(name, value)
	}
	if base.User != nil {
		header.Set("Authorization", "Basic "+secret.BasicToken(base.User))
	}
	for name, value := range m.config.Headers {
		m.secrets.AddHeader(value)
		header.Set(name, value)
	}
	if m.config.fetchesKey() && m.configuresHeader(m.keyHeader("")) {
		return Invalid("headers has %s, which would replace the fetched key", m.keyHeader(""))
	}
	m.planKeys(env)
	m.fixed.header = m.headerWith(key)
	for name, values := range m.fixed.header {
		if !httpguts.ValidHeaderFieldName(name) {
			return Invalid("a header's name has a character that HTTP forbids")
		}
		if !httpguts.ValidHeaderFieldValue(values[0]) {
			return Invalid("the value for the header %s has a character that HTTP forbids", name)
		}
	}
	return nil
}

// headerWith gives the header of the requests that carry a key.
func (m *model) headerWith(key string) http.Header {
	name := m.keyHeader(key)
	if key == "" || m.configuresHeader(name) {
		return m.keyless
	}
	if strings.EqualFold(name, "Authorization") {
		key = "Bearer " + key
	}
	header := m.keyless.Clone()
	header.Set(name, key)
	return header
}

func (m *model) configuresHeader(name string) bool {
	for configured := range m.config.Headers {
		if strings.EqualFold(configured, name) {
			return true
		}
	}
	return false
}

// keyHeader names the header for a key. Azure and Vertex have one for API keys and another for access tokens: a key
// that expires is taken for a token, as is one that starts like Entra's or Google's.
func (m *model) keyHeader(key string) string {
	token := m.config.fetchesKey() || strings.HasPrefix(key, "eyJ") || strings.HasPrefix(key, "ya29.")
	if token && (m.quirks.Like == "azure" || m.quirks.Like == "vertex") {
		return cmp.Or(m.config.Quirks.KeyHeader, "Authorization")
	}
	return cmp.Or(m.quirks.KeyHeader, m.protocol.KeyHeader)
}
