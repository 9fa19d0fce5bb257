package main

// #include "bridge.h"
import "C"

import (
	"cmp"

	"github.com/libpraxo/libpraxo/core/pii"
	"github.com/libpraxo/libpraxo/core/wire"
)

func readPattern(r *wire.Reader, text string) (p pii.Pattern) {
	fields{"name": &p.Name, "pattern": &p.Pattern}.read(r, "a pattern", text)
	return p
}

//export prx_redactor_new
func prx_redactor_new(builtIn C.int, text *C.prx_str, out, errorOut *handle) C.praxo_status {
	return giveHandle(out, errorOut, func() (*pii.Redactor, error) {
		patterns, err := readOptional("the patterns", text, listOf(readPattern))
		if err != nil {
			return nil, err
		}
		return pii.New(builtIn != 0, patterns)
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
