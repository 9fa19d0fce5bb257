package ops

// #include "bridge.h"
import "C"

import (
	"cmp"
	"strings"

	"github.com/libpraxo/libpraxo/capi/internal/bridge"
	"github.com/libpraxo/libpraxo/core/pii"
	"github.com/libpraxo/libpraxo/core/wire"
)

type redactorSettings struct {
	Patterns []pii.Pattern `json:"patterns"`
	Dialect  string        `json:"dialect"`
}

// readRedactor takes a list of patterns, or an object that may name a dialect too.
func readRedactor(r *wire.Reader, text string) (settings redactorSettings) {
	if strings.HasPrefix(text, "{") {
		r.Decode("redactor", text, &settings)
	} else {
		r.Decode("patterns", text, &settings.Patterns)
	}
	return settings
}

//export prx_redactor_new
func prx_redactor_new(builtIn C.int, text *C.prx_str, out, errorOut *handle) status {
	return bridge.GiveHandle(out, errorOut, func() (*pii.Redactor, error) {
		settings, err := bridge.ReadOptional("the patterns", text, readRedactor)
		if err != nil {
			return nil, err
		}
		redactor, err := pii.New(builtIn != 0, settings.Patterns)
		if err != nil {
			return nil, err
		}
		return redactor.In(settings.Dialect)
	})
}

//export prx_redactor_free
func prx_redactor_free(h handle) { bridge.DropHandle[*pii.Redactor](h) }

func redactorOrDefault(h handle) (*pii.Redactor, error) {
	if h == 0 {
		return pii.Default(), nil
	}
	return bridge.Lookup[*pii.Redactor](h, "redactor")
}

//export prx_redact_text
func prx_redact_text(h handle, data *C.prx_str, length uintptr, out, errorOut *handle) status {
	return rewriteText("the text", data, length, out, errorOut, func(text string) (string, error) {
		redactor, err := redactorOrDefault(h)
		if err != nil {
			return "", err
		}
		return redactor.Text(text), nil
	})
}

//export prx_redact_json
func prx_redact_json(h handle, data *C.prx_str, length uintptr, out, errorOut *handle) status {
	return bridge.GiveText(out, errorOut, func() (string, error) {
		redactor, handleErr := redactorOrDefault(h)
		text, textErr := bridge.Borrow("the JSON", data, length)
		if err := cmp.Or(handleErr, textErr); err != nil {
			return "", err
		}
		return redactor.JSON(text)
	})
}
