package main

// #include "bridge.h"
import "C"

import (
	"cmp"
	"strings"

	"github.com/libpraxo/libpraxo/core/pii"
	"github.com/libpraxo/libpraxo/core/wire"
)

func readPattern(r *wire.Reader, text string) (p pii.Pattern) {
	fields{"name": &p.Name, "pattern": &p.Pattern}.read(r, "a pattern", text)
	return p
}

type redactorSettings struct {
	patterns []pii.Pattern
	dialect  string
}

// readRedactor takes a list of patterns, or an object that may name a dialect too.
func readRedactor(r *wire.Reader, text string) (settings redactorSettings) {
	patterns := wire.JSON(text)
	if strings.HasPrefix(text, "{") {
		patterns = "null"
		fields{"patterns": &patterns, "dialect": &settings.dialect}.read(r, "a redactor", text)
	}
	settings.patterns = listOf(readPattern)(r, string(patterns))
	return settings
}

//export prx_redactor_new
func prx_redactor_new(builtIn C.int, text *C.prx_str, out, errorOut *handle) C.praxo_status {
	return giveHandle(out, errorOut, func() (*pii.Redactor, error) {
		settings, err := readOptional("the patterns", text, readRedactor)
		if err != nil {
			return nil, err
		}
		redactor, err := pii.New(builtIn != 0, settings.patterns)
		if err != nil {
			return nil, err
		}
		return redactor.In(settings.dialect)
	})
}

//export prx_redactor_free
func prx_redactor_free(h handle) { dropHandle[*pii.Redactor](h) }

func redactorOrDefault(h handle) (*pii.Redactor, error) {
	if h == 0 {
		return pii.Default(), nil
	}
	return lookup[*pii.Redactor](h, "redactor")
}

//export prx_redact_text
func prx_redact_text(h handle, data *C.prx_str, length C.size_t, out, errorOut *handle) C.praxo_status {
	return rewriteText("the text", data, length, out, errorOut, func(text string) (string, error) {
		redactor, err := redactorOrDefault(h)
		if err != nil {
			return "", err
		}
		return redactor.Text(text), nil
	})
}

//export prx_redact_json
func prx_redact_json(h handle, data *C.prx_str, length C.size_t, out, errorOut *handle) C.praxo_status {
	return giveText(out, errorOut, func() (string, error) {
		redactor, handleErr := redactorOrDefault(h)
		text, textErr := borrowed("the JSON", data, length)
		if err := cmp.Or(handleErr, textErr); err != nil {
			return "", err
		}
		return redactor.JSON(text)
	})
}
