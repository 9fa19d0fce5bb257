package main

// #include "bridge.h"
import "C"

import (
	"cmp"

	"github.com/libpraxo/libpraxo/core/checkpoint"
	"github.com/libpraxo/libpraxo/core/wire"
)

//export prx_allowlist_new
func prx_allowlist_new(out, errorOut *handle) C.praxo_status {
	return giveHandle(out, errorOut, func() (*checkpoint.Allowlist, error) { return &checkpoint.Allowlist{}, nil })
}

//export prx_allowlist_register
func prx_allowlist_register(h handle, typeText *C.prx_str, errorOut *handle) C.praxo_status {
	return guard(errorOut, func() error {
		allowlist, handleErr := lookup[*checkpoint.Allowlist](h, "allowlist")
		name, nameErr := requiredText("the type", typeText)
		if err := cmp.Or(handleErr, nameErr); err != nil {
			return err
		}
		return allowlist.Register(name)
	})
}

//export prx_allowlist_free
func prx_allowlist_free(h handle) { dropHandle[*checkpoint.Allowlist](h) }

//export prx_checkpoint_marshal
func prx_checkpoint_marshal(h handle, typeText, valueText *C.prx_str, out, errorOut *handle) C.praxo_status {
	return giveText(out, errorOut, func() (string, error) {
		allowlist, handleErr := lookup[*checkpoint.Allowlist](h, "allowlist")
		name, nameErr := requiredText("the type", typeText)
		value, valueErr := requiredJSON("the value", valueText)
		if err := cmp.Or(handleErr, nameErr, valueErr); err != nil {
			return "", err
		}
		envelope, err := allowlist.Marshal(name, wire.JSON(value))
		return string(envelope), err
	})
}

//export prx_checkpoint_unmarshal
func prx_checkpoint_unmarshal(h handle, envelopeText *C.prx_str, typeOut, out, errorOut *handle) C.praxo_status {
	return giveText(out, errorOut, func() (string, error) {
		allowlist, handleErr := lookup[*checkpoint.Allowlist](h, "allowlist")
		text, textErr := requiredJSON("the envelope", envelopeText)
		if err := cmp.Or(handleErr, textErr); err != nil {
			return "", err
		}
		envelope, err := allowlist.Unmarshal(wire.JSON(text))
		if err == nil && typeOut != nil {
			*typeOut = newText(envelope.Type)
		}
		return string(envelope.Data), err
	})
}
