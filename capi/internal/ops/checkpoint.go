package ops

// #include "bridge.h"
import "C"

import (
	"cmp"

	"github.com/libpraxo/libpraxo/capi/internal/bridge"
	"github.com/libpraxo/libpraxo/core/checkpoint"
	"github.com/libpraxo/libpraxo/core/wire"
)

//export prx_allowlist_new
func prx_allowlist_new(out, errorOut *handle) status {
	return bridge.GiveHandle(out, errorOut, func() (*checkpoint.Allowlist, error) { return &checkpoint.Allowlist{}, nil })
}

//export prx_allowlist_register
func prx_allowlist_register(h handle, typeText *C.prx_str, errorOut *handle) status {
	return bridge.Guard(errorOut, func() error {
		allowlist, handleErr := bridge.Lookup[*checkpoint.Allowlist](h, "allowlist")
		name, nameErr := bridge.RequiredText("the type", typeText)
		if err := cmp.Or(handleErr, nameErr); err != nil {
			return err
		}
		return allowlist.Register(name)
	})
}

//export prx_allowlist_free
func prx_allowlist_free(h handle) { bridge.DropHandle[*checkpoint.Allowlist](h) }

//export prx_checkpoint_marshal
func prx_checkpoint_marshal(h handle, typeText, valueText *C.prx_str, out, errorOut *handle) status {
	return bridge.GiveText(out, errorOut, func() (string, error) {
		allowlist, handleErr := bridge.Lookup[*checkpoint.Allowlist](h, "allowlist")
		name, nameErr := bridge.RequiredText("the type", typeText)
		value, valueErr := bridge.RequiredJSON("the value", valueText)
		if err := cmp.Or(handleErr, nameErr, valueErr); err != nil {
			return "", err
		}
		envelope, err := allowlist.Marshal(name, wire.JSON(value))
		return string(envelope), err
	})
}

//export prx_checkpoint_unmarshal
func prx_checkpoint_unmarshal(h handle, envelopeText *C.prx_str, typeOut, out, errorOut *handle) status {
	return bridge.GiveText(out, errorOut, func() (string, error) {
		allowlist, handleErr := bridge.Lookup[*checkpoint.Allowlist](h, "allowlist")
		text, textErr := bridge.RequiredJSON("the envelope", envelopeText)
		if err := cmp.Or(handleErr, textErr); err != nil {
			return "", err
		}
		envelope, err := allowlist.Unmarshal(wire.JSON(text))
		if err == nil && typeOut != nil {
			*typeOut = bridge.NewText(envelope.Type)
		}
		return string(envelope.Data), err
	})
}
