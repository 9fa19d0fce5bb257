package store

// #include "bridge.h"
import "C"

import (
	"cmp"
	"context"
	"time"

	"github.com/libpraxo/libpraxo/capi/internal/bridge"
	"github.com/libpraxo/libpraxo/core/fault"
)

//export prx_store_tenants
func prx_store_tenants(h handle, out, errorOut *handle) status {
	return bridge.GiveText(out, errorOut, bridge.With(h, "store", func(s *storeBox) (string, error) {
		return bridge.MarshalList(s.Tenants(context.Background()))
	}))
}

//export prx_store_usage
func prx_store_usage(h handle, tenant, byText, sinceText *C.prx_str, out, errorOut *handle) status {
	return bridge.GiveText(out, errorOut, withTenant(h, tenant, func(t tenantStore) (string, error) {
		by, err := bridge.OptionalText("what to add up by", byText)
		var since time.Time
		if err == nil && sinceText != nil {
			since, err = readTime("since", sinceText)
		}
		if err != nil {
			return "", err
		}
		return bridge.MarshalList(t.Usage(t.ctx, t.tenant, cmp.Or(by, "model"), since))
	}))
}

//export prx_store_prune
func prx_store_prune(h handle, tenant, beforeText *C.prx_str, out, errorOut *handle) status {
	return bridge.OfferText(out, errorOut, withTenant(h, tenant, func(t tenantStore) (string, error) {
		before, err := readTime("before", beforeText)
		if err != nil {
			return "", err
		}
		pruned, err := t.Prune(t.ctx, t.tenant, before)
		if err != nil {
			return "", fault.Within(err, fault.Store, "after %d runs and %d sessions were deleted", pruned.Runs, pruned.Sessions)
		}
		return bridge.Marshal(pruned)
	}))
}

//export prx_store_backup
func prx_store_backup(h handle, pathText *C.prx_str, errorOut *handle) status {
	return bridge.GuardWith(h, "store", errorOut, func(s *storeBox) error {
		path, err := bridge.RequiredText("the path", pathText)
		if err != nil {
			return err
		}
		return s.Backup(context.Background(), path)
	})
}

func readTime(what string, given *C.prx_str) (time.Time, error) {
	text, err := bridge.RequiredText(what, given)
	if err != nil {
		return time.Time{}, err
	}
	at, err := time.Parse(time.RFC3339, text)
	if err != nil {
		return at, fault.New(fault.InvalidArgument, "%s must be a time such as 2025-01-31T00:00:00Z, not %.80q", what, text)
	}
	return at, nil
}
