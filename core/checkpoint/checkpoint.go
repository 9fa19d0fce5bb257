// Package checkpoint wraps JSON values in the contract's envelope, for registered types only.
package checkpoint

import (
	"maps"
	"sync"
	"unicode/utf8"

	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/core/wire"
)

// Envelope is a value with the name of its type.
type Envelope struct {
	Type string    `json:"type"`
	Data wire.JSON `json:"data"`
}

// Allowlist holds the types that may be written and read. The zero value allows none.
// It is safe for concurrent use.
type Allowlist struct{ types sync.Map }

// Register allows a type. A name that is empty or not UTF-8 is CHECKPOINT_ERROR.
func (a *Allowlist) Register(name string) error {
	if name == "" || !utf8.ValidString(name) {
		return fault.New(fault.Checkpoint, "checkpoint type %q is empty or not UTF-8", name)
	}
	a.types.Store(name, true)
	return nil
}

// Marshal gives the compact envelope for a value. It fails with CHECKPOINT_TYPE_NOT_ALLOWED, or with
// CHECKPOINT_ERROR for a value that is not JSON or that Unmarshal could not read back.
func (a *Allowlist) Marshal(name string, value wire.JSON) (wire.JSON, error) {
	if err := a.allows(name); err != nil {
		return "", err
	}
	data, err := jsontext.Compact(string(value))
	if err != nil {
		return "", fault.Wrap(err, fault.Checkpoint, "checkpoint value")
	}
	text := `{"type":` + jsontext.Quote(name) + `,"data":` + data + `}`
	if err := jsontext.Check(text); err != nil { // the envelope adds to the depth and the size
		return "", fault.Wrap(err, fault.Checkpoint, "checkpoint")
	}
	return wire.JSON(text), nil
}

// Unmarshal opens an envelope. It fails with CHECKPOINT_TYPE_NOT_ALLOWED, or with CHECKPOINT_ERROR for
// what is no JSON object or has no data.
func (a *Allowlist) Unmarshal(text wire.JSON) (Envelope, error) {
	if err := jsontext.Check(string(text)); err != nil {
		return Envelope{}, fault.Wrap(err, fault.Checkpoint, "checkpoint")
	}
	if jsontext.Trim(string(text))[0] != '{' {
		return Envelope{}, fault.New(fault.Checkpoint, "a checkpoint must be a JSON object")
	}
	members := maps.Collect(jsontext.Members(string(text)))
	envelope := Envelope{jsontext.Unquote(members["type"]), wire.JSON(members["data"])}
	if err := a.allows(envelope.Type); err != nil {
		return Envelope{}, err
	}
	if envelope.Data == "" {
		return Envelope{}, fault.New(fault.Checkpoint, "the checkpoint has no data")
	}
	return envelope, nil
}

func (a *Allowlist) allows(name string) error {
	if _, ok := a.types.Load(name); !ok {
		return fault.New(fault.CheckpointTypeNotAllowed, "checkpoint type %.100q is not registered", name)
	}
	return nil
}
