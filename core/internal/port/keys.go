package port

import (
	"context"

	"github.com/libpraxo/libpraxo/core/fault"
)

// KeySource gives the keys of the models whose configuration has apiKeyFunction. A model keeps its key until a server
// refuses it.
type KeySource interface {
	// Key gives the current key for the name that apiKeyFunction holds.
	Key(ctx context.Context, name string) (string, error)
}

// Key makes a Host a KeySource.
func (Host) Key(context.Context, string) (string, error) { return "", ErrUnperformed() }

type keySourceKey struct{}

// WithKeySource gives the context for a model call that may ask source.
func WithKeySource(ctx context.Context, source KeySource) context.Context {
	return context.WithValue(ctx, keySourceKey{}, source)
}

// AskKey asks the KeySource of the agent whose model call ctx belongs to.
func AskKey(ctx context.Context, name string) (string, error) {
	source, ok := ctx.Value(keySourceKey{}).(KeySource)
	if !ok {
		return "", fault.New(fault.ModelAuth, "the agent has no key source")
	}
	return source.Key(ctx, name)
}
