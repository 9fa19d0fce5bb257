package store

// #include "bridge.h"
import "C"

import (
	"cmp"
	"slices"
	"strings"

	"github.com/libpraxo/libpraxo/capi/internal/bridge"
	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/core/wire"
)

func readRunFilter(r *wire.Reader, text string) (f core.RunFilter) {
	r.Decode("filter", text, &f)
	switch f.Status {
	case "", core.Running, core.Paused, core.Completed, core.Failed:
	default:
		r.Fail("a status is running, paused, completed or failed, not %.80q", f.Status)
	}
	checkPage(r, f.Page)
	return f
}

//export prx_store_runs
func prx_store_runs(h handle, tenant, filterText *C.prx_str, out, errorOut *handle) status {
	return bridge.GiveText(out, errorOut, withTenant(h, tenant, func(t tenantStore) (string, error) {
		filter, err := bridge.ReadOptional("the filter", filterText, readRunFilter)
		if err != nil {
			return "", err
		}
		return bridge.MarshalList(t.Runs(t.ctx, t.tenant, filter))
	}))
}

//export prx_store_run
func prx_store_run(h handle, tenant, runID *C.prx_str, out, errorOut *handle) status {
	return bridge.GiveText(out, errorOut, withID(h, tenant, runID, func(t tenantStore, id string) (string, error) {
		run, err := t.Run(t.ctx, t.tenant, id)
		if err != nil {
			return "", err
		}
		return bridge.Marshal(run)
	}))
}

//export prx_store_messages
func prx_store_messages(h handle, tenant, runID *C.prx_str, out, errorOut *handle) status {
	return bridge.GiveText(out, errorOut, withID(h, tenant, runID, func(t tenantStore, id string) (string, error) {
		messages, err := t.Messages(t.ctx, t.tenant, id)
		return bridge.ListJSON(messages, (*wire.Entry).AppendJSON), err
	}))
}

//export prx_store_pending
func prx_store_pending(h handle, tenant *C.prx_str, out, errorOut *handle) status {
	return bridge.GiveText(out, errorOut, withTenant(h, tenant, func(t tenantStore) (string, error) {
		runs, err := t.Runs(t.ctx, t.tenant, core.RunFilter{Status: core.Paused})
		var calls []wire.Object
		for _, run := range slices.DeleteFunc(runs, func(run core.RunInfo) bool { return run.Expired }) {
			for call := range jsontext.Elements(string(run.Pending)) {
				reopened := wire.Object(strings.TrimSuffix(call, "}"))
				calls = append(calls, reopened.String("runId", run.RunID).String("sessionId", run.SessionID))
			}
		}
		return bridge.ListJSON(calls, func(call wire.Object, dst []byte) []byte { return append(dst, call.Close()...) }), err
	}))
}

//export prx_store_decide
func prx_store_decide(h handle, tenant, runID, decisions *C.prx_str, out, errorOut *handle) status {
	return bridge.OfferText(out, errorOut, withID(h, tenant, runID, func(t tenantStore, id string) (string, error) {
		text, textErr := bridge.RequiredJSON("the decisions", decisions)
		verdicts, verdictsErr := core.ReadVerdicts(text, jsontext.Limits{})
		if err := cmp.Or(textErr, verdictsErr); err != nil {
			return "", err
		}
		left, err := t.Decide(t.ctx, t.tenant, id, verdicts)
		return bridge.ListJSON(left, core.Pending.AppendJSON), err
	}))
}

//export prx_store_abandon
func prx_store_abandon(h handle, tenant, runID, reasonText *C.prx_str, errorOut *handle) status {
	return changeStored(h, tenant, runID, errorOut, func(t tenantStore, id string) error {
		reason, err := bridge.OptionalText("the reason", reasonText)
		if err != nil {
			return err
		}
		return t.Abandon(t.ctx, t.tenant, id, reason)
	})
}

//export prx_store_journal
func prx_store_journal(h handle, tenant, runID *C.prx_str, out, errorOut *handle) status {
	return bridge.GiveText(out, errorOut, withID(h, tenant, runID, func(t tenantStore, id string) (string, error) {
		lines, err := t.ExportJournal(t.ctx, t.tenant, id)
		return string(lines), err
	}))
}

//export prx_store_verify
func prx_store_verify(h handle, tenant, runID, headText *C.prx_str, out, errorOut *handle) status {
	return bridge.OfferText(out, errorOut, withID(h, tenant, runID, func(t tenantStore, id string) (string, error) {
		head, err := bridge.OptionalText("the head", headText)
		if err != nil {
			return "", err
		}
		records, head, err := t.Verify(t.ctx, t.tenant, id, head)
		return string(wire.Open(nil).Int("records", int64(records)).String("head", head).Close()), err
	}))
}

//export prx_store_delete_run
func prx_store_delete_run(h handle, tenant, runID *C.prx_str, errorOut *handle) status {
	return changeStored(h, tenant, runID, errorOut, func(t tenantStore, id string) error { return t.DeleteRun(t.ctx, t.tenant, id) })
}
