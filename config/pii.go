package config

import "github.com/libpraxo/libpraxo/core/pii"

type piiSettings struct {
	BuiltIn  bool          `json:"builtIn"`
	Only     []string      `json:"only"`
	Patterns []pii.Pattern `json:"patterns"`
}

func (b *builder) addRedactor() (err error) {
	if !isOn(b.doc.PII) {
		return nil
	}
	settings := piiSettings{BuiltIn: true}
	if err := decodeSwitch(b.doc.PII, &settings); err != nil {
		return err
	}
	b.config.Redactor, err = pii.New(settings.BuiltIn, settings.Patterns)
	if err == nil && settings.Only != nil {
		b.config.Redactor = b.config.Redactor.Only(settings.Only)
	}
	return err
}
