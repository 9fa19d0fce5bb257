package config

import (
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/core/wire"
)

// maxCachedModels is how many of the models that runs have named an agent keeps.
const maxCachedModels = 64

// modelCache keeps the models that runs name in their options, so that such runs share connections.
type modelCache struct {
	env    map[string]string
	limits jsontext.Limits

	mu     sync.Mutex
	recent []*cachedModel // the last used comes last
}

type cachedModel struct {
	openedModel
	text       string
	public     wire.JSON
	hadSecrets bool
}

// open is a core.OpenModel.
func (c *modelCache) open(config wire.JSON) (core.Model, wire.JSON, bool, error) {
	text := jsontext.Trim(string(config))
	c.mu.Lock()
	defer c.mu.Unlock()
	var m *cachedModel
	if i := slices.IndexFunc(c.recent, func(m *cachedModel) bool { return m.text == text }); i >= 0 {
		m = c.recent[i]
		c.recent = slices.Delete(c.recent, i, i+1)
	} else {
		var err error
		if m, err = c.make(strings.Clone(text)); err != nil { // the text may be a small part of large options
			return nil, "", false, err
		}
		if len(c.recent) == maxCachedModels {
			c.recent[0].close()
			c.recent = slices.Delete(c.recent, 0, 1)
		}
	}
	c.recent = append(c.recent, m)
	return m.model, m.public, m.hadSecrets, nil
}

func (c *modelCache) make(text string) (*cachedModel, error) {
	if err := modelSchema().validate("model", text, c.limits); err != nil {
		return nil, err
	}
	opened, err := openModel(text, c.env, c.limits)
	if err != nil {
		return nil, err
	}
	public, hadSecrets := withoutSecrets(text)
	return &cachedModel{opened, text, public, hadSecrets}, nil
}

func (c *modelCache) close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, m := range c.recent {
		m.close()
	}
	c.recent = nil
}

// withoutSecrets gives a model's config as a journal may keep it.
func withoutSecrets(model string) (public wire.JSON, hadSecrets bool) {
	if model[0] == '"' {
		return wire.JSON(model), false
	}
	var kept []string
	for key, value := range jsontext.Members(model) {
		switch key {
		case "apiKey", "apiKeyCommand", "apiKeyFunction", "headers", "body": // nor may a journal name a program to run
			hadSecrets = true
			continue
		case "baseUrl", "proxy":
			address, err := url.Parse(jsontext.Unquote(value))
			if err != nil { // only a script takes such a text
				continue
			}
			if address.User != nil || address.RawQuery != "" {
				address.User, address.RawQuery = nil, ""
				value, hadSecrets = jsontext.Quote(address.String()), true
			}
		}
		kept = append(kept, jsontext.Quote(key)+":"+value)
	}
	return wire.JSON("{" + strings.Join(kept, ",") + "}"), hadSecrets
}
