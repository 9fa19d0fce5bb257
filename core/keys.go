package core

import (
	"context"

	"github.com/libpraxo/libpraxo/core/internal/port"
)

// KeySource gives the keys of the models whose configuration has apiKeyFunction.
type KeySource = port.KeySource

// SetKeySource names who gives those keys, also to the subagents that have no source of their own.
func (a *Agent) SetKeySource(source KeySource) { a.change(func(c *Config) { c.KeySource = source }) }

// AskKey is how a Model asks the agent's KeySource, with the context that Generate was given.
func AskKey(ctx context.Context, name string) (string, error) { return port.AskKey(ctx, name) }
