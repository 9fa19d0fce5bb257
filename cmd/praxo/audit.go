package main

import (
	"context"

	"github.com/tidwall/gjson"

	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/wire"
)

func (a *app) verify(arguments []string) error {
	if a.given.Changed("head") && a.head == "" {
		return usageError("--head is empty")
	}
	return a.withRun(arguments[0], toAct, func(ctx context.Context, archive *core.Archive, runID string) error {
		records, head, err := archive.Verify(ctx, a.tenant, runID, a.head)
		if err != nil {
			return err
		}
		if a.json {
			a.printJSON(wire.Open(nil).Int("records", int64(records)).String("head", head).Close())
		} else {
			a.printLine("ok: %s, head %s", count(records, "record"), head)
		}
		return nil
	})
}

func (a *app) replay(arguments []string) error {
	stop := watchSignals(false)
	agent, err := a.storedAgent()
	if err != nil {
		return err
	}
	defer agent.Close()
	a.doing("replaying")
	runID, err := a.findRun(stop.asked, agent.Config().Archive, arguments[0], toAct)
	if err != nil {
		return err
	}
	run, err := agent.Replay(runID, &core.Options{TenantID: a.tenant})
	if err != nil {
		return err
	}
	result, err := run.Wait(stop.asked, nil)
	if interrupted := stop.status(); interrupted != nil {
		return interrupted
	}
	if err != nil {
		return err
	}
	report := gjson.Parse(result.Output)
	if a.json {
		a.printJSON([]byte(result.Output))
	} else {
		a.printReplay(report)
	}
	if !report.Get("same").Bool() {
		return exitStatus(exitMismatch)
	}
	return nil
}

func (a *app) printReplay(report gjson.Result) {
	call := func(of gjson.Result) string {
		return describeCall(of.Get("name").Str, wire.JSON(of.Get("arguments").Raw))
	}
	difference := report.Get("difference")
	if !difference.Exists() {
		a.printLine("same: the run goes as it was recorded")
		return
	}
	a.printLine("first difference, in step %d", difference.Get("step").Int())
	if difference.Get("name").Exists() {
		a.printLine("  call:     %s", call(difference))
	}
	a.printLine("  recorded: %s", difference.Get("recorded").Str)
	a.printLine("  now:      %s", difference.Get("replayed").Str)
	for _, stopped := range report.Get("stopped").Array() {
		a.printLine("would %s in step %d: %s%s", stopped.Get("effect").Str, stopped.Get("step").Int(), call(stopped),
			describeReason(stopped.Get("rule").Str, stopped.Get("reason").Str))
	}
}
