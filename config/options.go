package config

import (
	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/core/wire"
)

// optionsDocument is a run's options as they are written.
type optionsDocument struct {
	core.Options
	Kinds wire.JSON `json:"stream"`
}

// Options reads a run's options; "" stands for {}. The caller owns the result.
func Options(text string, limits jsontext.Limits) (*core.Options, error) {
	if text = withoutBOM(text); text == "" {
		return new(core.Options), nil
	}
	if err := optionsShape().validate("options", text, limits); err != nil {
		return nil, err
	}
	var d optionsDocument
	err := decode(text, &d)
	switch {
	case d.Kinds == "true":
		d.Stream = core.DefaultStreams
	case isOn(d.Kinds):
		d.Stream, err = core.StreamsOf(words(string(d.Kinds))...)
	}
	if err != nil {
		return nil, err
	}
	return &d.Options, nil
}
