package config

import "github.com/libpraxo/libpraxo/core/pii"

type piiSettings struct {
	BuiltIn  bool          `json:"builtIn"`
	Dialect  string        `json:"dialect"`
	Only     []string      `json:"only"`
	Patterns []pii.Pattern `json:"patterns"`
}

func (b *builder) addRedactor() error {
	if !isOn(b.doc.PII) {
		return nil
	}
	settings := piiSettings{BuiltIn: true}
	if err := decodeSwitch(b.doc.PII, &settings); err != nil {
		return err
	}
	redactor, err := pii.New(settings.BuiltIn, settings.Patterns)
	if err != nil {
		return err
	}
	if settings.Only != nil {
		redactor = redactor.Only(settings.Only)
	}
	b.config.Redactor, err = redactor.In(settings.Dialect)
	return err
}
