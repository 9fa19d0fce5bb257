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
	return bridge.GuardWith(h, "allowlist", errorOut, func(allowlist *checkpoint.Allowlist) error {
		name, err := bridge.RequiredText("the type", typeText)
		if err != nil {
			return err
		}
		return allowlist.Register(name)
	})
}

//export prx_allowlist_free
func prx_allowlist_free(h handle) { bridge.DropHandle[*checkpoint.Allowlist](h) }

//export prx_checkpoint_marshal
func prx_checkpoint_marshal(h handle, typeText, valueText *C.prx_str, out, errorOut *handle) status {
	return bridge.GiveText(out, errorOut, bridge.With(h, "allowlist", func(allowlist *checkpoint.Allowlist) (string, error) {
		name, nameErr := bridge.RequiredText("the type", typeText)
		value, valueErr := bridge.RequiredJSON("the value", valueText)
		if err := cmp.Or(nameErr, valueErr); err != nil {
			return "", err
		}
		envelope, err := allowlist.Marshal(name, wire.JSON(value))
		return string(envelope), err
	}))
}

//export prx_checkpoint_unmarshal
func prx_checkpoint_unmarshal(h handle, envelopeText *C.prx_str, typeOut, out, errorOut *handle) status {
	return bridge.GiveText(out, errorOut, bridge.With(h, "allowlist", func(allowlist *checkpoint.Allowlist) (string, error) {
		text, err := bridge.RequiredJSON("the envelope", envelopeText)
		if err != nil {
			return "", err
		}
		envelope, err := allowlist.Unmarshal(wire.JSON(text))
		if err == nil && typeOut != nil {
			*typeOut = bridge.NewText(envelope.Type)
		}
		return string(envelope.Data), err
	}))
}
