package config

import (
	"strings"

	"github.com/libpraxo/libpraxo/adapters/sqlstore"
	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/jsontext"
)

// storeSettings is the object form of a store.
type storeSettings struct {
	URL       string `json:"url"`
	Key       string `json:"key"`
	KeyEnv    string `json:"keyEnv"`
	LeaseMs   int    `json:"leaseMs"`
	TimeoutMs int    `json:"timeoutMs"`
}

// OpenArchive opens a store. text is the JSON of a "store" key. With mustExist, none is created.
func OpenArchive(text string, env map[string]string, mustExist bool) (*core.Archive, error) {
	text = withoutBOM(text)
	if err := configShape().properties["store"]().validate("store", text, jsontext.Limits{}); err != nil {
		return nil, err
	}
	settings, err := readStore(jsontext.Trim(text), env)
	if err != nil {
		return nil, err
	}
	return settings.open(env, mustExist)
}

// IsStoreURL reports whether text begins as the URL of a store does.
func IsStoreURL(text string) bool { return storeOpener(text) != nil }

func storeOpener(address string) func(string, sqlstore.Options) (core.Store, error) {
	switch {
	case strings.HasPrefix(address, "sqlite:"):
		return openSQLite
	case strings.HasPrefix(address, "postgres://"), strings.HasPrefix(address, "postgresql://"):
		return openPostgres
	}
	return nil
}

// readStore reads validated text, and looks up the key.
func readStore(text string, env map[string]string) (*storeSettings, error) {
	var s storeSettings
	if text[0] == '"' {
		s.URL = jsontext.Unquote(text)
	} else if err := decode(text, &s); err != nil {
		return nil, err
	}
	if s.KeyEnv != "" {
		if s.Key != "" {
			return nil, invalid("store: give key or keyEnv, not both")
		}
		// The name is left out, in case it is the key itself in the wrong place.
		if s.Key = env[s.KeyEnv]; s.Key == "" {
			return nil, invalid("store: the variable that keyEnv names is unset or empty")
		}
	}
	if !IsStoreURL(s.URL) {
		return nil, invalid(`store: the URL must begin with "sqlite:" or "postgres://"`)
	}
	return &s, sqlstore.Options{LeaseMs: s.LeaseMs, TimeoutMs: s.TimeoutMs}.Check()
}

func (s *storeSettings) open(env map[string]string, mustExist bool) (*core.Archive, error) {
	store, err := storeOpener(s.URL)(s.URL, sqlstore.Options{LeaseMs: s.LeaseMs, TimeoutMs: s.TimeoutMs, Env: env, MustExist: mustExist})
	if err != nil {
		return nil, err
	}
	return &core.Archive{Store: store, Key: []byte(s.Key)}, nil
}
