package config

import (
	"cmp"
	"strings"

	"github.com/libpraxo/libpraxo/adapters/sqlstore"
	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/fault"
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

type storeDriver func(address string, options sqlstore.Options) (core.Store, error)

// OpenArchive opens a store. text is the JSON of a "store" key. With mustExist, none is created.
func OpenArchive(text string, env map[string]string, mustExist bool) (*core.Archive, error) {
	text = withoutBOM(text)
	if err := configSchema().properties["store"]().validate("store", text, jsontext.Limits{}); err != nil {
		return nil, err
	}
	open, err := readStore(jsontext.Trim(text), env, mustExist)
	if err != nil {
		return nil, err
	}
	return open()
}

// GuardForks is for a process that may fork without exec. It must come before any store is opened.
func GuardForks(guard sqlstore.ForkGuard) { sqlstore.Forks = guard }

// IsStoreURL reports whether text begins as the URL of a store does.
func IsStoreURL(text string) bool {
	_, err := driverFor(text)
	return fault.Code(err) != fault.InvalidOptions
}

func driverFor(address string) (storeDriver, error) {
	switch {
	case strings.HasPrefix(address, "sqlite:"):
		return sqliteDriver()
	case strings.HasPrefix(address, "postgres://"), strings.HasPrefix(address, "postgresql://"):
		return postgresDriver()
	}
	return nil, invalid(`store: the URL must begin with "sqlite:" or "postgres://"`)
}

// readStore checks the settings in validated text and looks up the key. It gives the function that opens the store.
func readStore(text string, env map[string]string, mustExist bool) (func() (*core.Archive, error), error) {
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
	options := sqlstore.Options{LeaseMs: s.LeaseMs, TimeoutMs: s.TimeoutMs, Env: env, MustExist: mustExist}
	driver, err := driverFor(s.URL)
	return func() (*core.Archive, error) {
		store, err := driver(s.URL, options)
		if err != nil {
			return nil, err
		}
		return &core.Archive{Store: store, Key: []byte(s.Key)}, nil
	}, cmp.Or(options.Check(), err)
}
