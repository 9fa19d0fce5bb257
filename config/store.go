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

// storePlan is a store that is ready to be opened.
type storePlan struct {
	storeSettings
	driver  storeDriver
	options sqlstore.Options
}

// OpenArchive opens a store. text is the JSON of a "store" key. With mustExist, none is created.
func OpenArchive(text string, env map[string]string, mustExist bool) (*core.Archive, error) {
	text = withoutBOM(text)
	if err := configShape().properties["store"]().validate("store", text, jsontext.Limits{}); err != nil {
		return nil, err
	}
	plan, err := readStore(jsontext.Trim(text), env)
	if err != nil {
		return nil, err
	}
	return plan.open(mustExist)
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

// readStore reads validated text, and looks up the key.
func readStore(text string, env map[string]string) (*storePlan, error) {
	var s storePlan
	if text[0] == '"' {
		s.URL = jsontext.Unquote(text)
	} else if err := decode(text, &s.storeSettings); err != nil {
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
	s.options = sqlstore.Options{LeaseMs: s.LeaseMs, TimeoutMs: s.TimeoutMs, Env: env}
	var err error
	s.driver, err = driverFor(s.URL)
	return &s, cmp.Or(s.options.Check(), err)
}

func (s *storePlan) open(mustExist bool) (*core.Archive, error) {
	s.options.MustExist = mustExist
	store, err := s.driver(s.URL, s.options)
	if err != nil {
		return nil, err
	}
	return &core.Archive{Store: store, Key: []byte(s.Key)}, nil
}
