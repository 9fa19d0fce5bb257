package main

// #include "bridge.h"
import "C"

import (
	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/core/wire"
)

func appendRunInfo(run core.RunInfo, dst []byte) []byte {
	o := wire.Open(dst).String("runId", run.RunID).String("sessionId", run.SessionID).String("status", string(run.Status)).
		Bool("owned", run.Owned).Bool("expired", run.Expired).Raw("pending", run.Pending).
		Time("createdAt", run.CreatedAt).Time("updatedAt", run.UpdatedAt)
	if !run.ExpiresAt.IsZero() {
		o = o.Time("expiresAt", run.ExpiresAt)
	}
	return o.Close()
}

func readRunFilter(r *wire.Reader, text string) (f core.RunFilter) {
	fields{"sessionId": &f.SessionID, "status": (*string)(&f.Status), "limit": &f.Limit, "offset": &f.Offset}.read(r, "the object", text)
	switch f.Status {
	case "", core.Running, core.Paused, core.Completed, core.Failed:
	default:
		r.Fail("a status is running, paused, completed or failed, not %.80q", f.Status)
	}
	return f
}

//export prx_store_runs
func prx_store_runs(h handle, tenant, filterText *C.prx_str, out, errorOut *handle) C.praxo_status {
	return giveText(out, errorOut, func() (string, error) {
		return asTenant(h, tenant, func(t tenancy) (string, error) {
			filter, err := readOptional("the filter", filterText, readRunFilter)
			if err != nil {
				return "", err
			}
			runs, err := t.Runs(t.ctx, t.tenant, filter)
			return listJSON(runs, appendRunInfo), err
		})
	})
}

//export prx_store_run
func prx_store_run(h handle, tenant, runID *C.prx_str, out, errorOut *handle) C.praxo_status {
	return giveText(out, errorOut, func() (string, error) {
		return onStored(h, tenant, runID, func(t tenancy, id string) (string, error) {
			run, err := t.Run(t.ctx, t.tenant, id)
			return string(appendRunInfo(run, nil)), err
		})
	})
}

// awaitedCall is one of a stored run's pending calls, as JSON.
type awaitedCall struct {
	run  *core.RunInfo
	text string
}

func appendAwaitedCall(call awaitedCall, dst []byte) []byte {
	unclosed := wire.Object(append(dst, call.text[:len(call.text)-1]...))
	return unclosed.String("runId", call.run.RunID).String("sessionId", call.run.SessionID).Close()
}

//export prx_store_pending
func prx_store_pending(h handle, tenant *C.prx_str, out, errorOut *handle) C.praxo_status {
	return giveText(out, errorOut, func() (string, error) {
		return asTenant(h, tenant, func(t tenancy) (string, error) {
			runs, err := t.Runs(t.ctx, t.tenant, core.RunFilter{Status: core.Paused})
			var calls []awaitedCall
			for i, run := range runs {
				for text := range jsontext.Elements(string(run.Pending)) {
					if !run.Expired {
						calls = append(calls, awaitedCall{&runs[i], text})
					}
				}
			}
			return listJSON(calls, appendAwaitedCall), err
		})
	})
}

//export prx_store_decide
func prx_store_decide(h handle, tenant, runID, decisions *C.prx_str, out, errorOut *handle) C.praxo_status {
	return offerText(out, errorOut, func() (string, error) {
		return onStored(h, tenant, runID, func(t tenancy, id string) (string, error) {
			text, err := requiredJSON("the decisions", decisions)
			if err != nil {
				return "", err
			}
			verdicts, err := core.ReadVerdicts(text, jsontext.Limits{})
			if err != nil {
				return "", err
			}
			left, err := t.Decide(t.ctx, t.tenant, id, verdicts)
			return listJSON(left, core.Pending.AppendJSON), err
		})
	})
}

//export prx_store_abandon
func prx_store_abandon(h handle, tenant, runID, reasonText *C.prx_str, errorOut *handle) C.praxo_status {
	return changeStored(h, tenant, runID, errorOut, func(t tenancy, id string) error {
		reason, err := optionalText("the reason", reasonText)
		if err != nil {
			return err
		}
		return t.Abandon(t.ctx, t.tenant, id, reason)
	})
}

//export prx_store_journal
func prx_store_journal(h handle, tenant, runID *C.prx_str, out, errorOut *handle) C.praxo_status {
	return giveText(out, errorOut, func() (string, error) {
		return onStored(h, tenant, runID, func(t tenancy, id string) (string, error) {
			lines, err := t.ExportJournal(t.ctx, t.tenant, id)
			return string(lines), err
		})
	})
}

//export prx_store_verify
func prx_store_verify(h handle, tenant, runID, headText *C.prx_str, out, errorOut *handle) C.praxo_status {
	return offerText(out, errorOut, func() (string, error) {
		return onStored(h, tenant, runID, func(t tenancy, id string) (string, error) {
			head, err := optionalText("the head", headText)
			if err != nil {
				return "", err
			}
			records, head, err := t.Verify(t.ctx, t.tenant, id, head)
			return string(wire.Open(nil).Int("records", int64(records)).String("head", head).Close()), err
		})
	})
}

//export prx_store_delete_run
func prx_store_delete_run(h handle, tenant, runID *C.prx_str, errorOut *handle) C.praxo_status {
	return changeStored(h, tenant, runID, errorOut, func(t tenancy, id string) error { return t.DeleteRun(t.ctx, t.tenant, id) })
}
