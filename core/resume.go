package core

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	json "github.com/goccy/go-json"

	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/journal"
)

// Resume goes on with a stored run that is paused or whose owner died. verdicts are by pending id. A resume that
// is refused leaves the run as it was. For a finished run and no verdicts, the result is the stored one.
func (a *Agent) Resume(runID string, verdicts map[string]Verdict, options *Options) (*Run, error) {
	return a.open(options, func(e *engine) error {
		if err := e.locate(runID); err != nil {
			return err
		}
		e.resume(verdicts)
		return nil
	})
}

// locate names the stored run to resume or replay.
func (e *engine) locate(runID string) error {
	if e.root.plan.Archive == nil {
		return fault.New(fault.InvalidOptions, "the agent has no store")
	}
	if e.options.Settings != (Settings{}) || e.options.Attributes != "" {
		return fault.New(fault.InvalidOptions, "a stored run keeps its own prompt, selection, limits and attributes")
	}
	e.root.id, e.root.session.TenantID = runID, e.options.TenantID
	return cmp.Or(checkID("a run's id", runID), checkID("a tenant's id", e.options.TenantID))
}

func (e *engine) resume(verdicts map[string]Verdict) {
	root := &e.root
	archive, tenant, id := root.plan.Archive, root.session.TenantID, root.id
	var run *storedRun
	e.read(func(ctx context.Context) (err error) {
		run, err = archive.claim(ctx, tenant, id)
		return err
	}, func() error {
		e.log.chain, e.log.head = run.chain, run.chain.Head
		if run.lease != nil {
			e.log.own(run.lease)
		}
		if err := cmp.Or(e.interrupted(), run.restore(root)); err != nil {
			return err
		}
		switch {
		case root.ended && len(verdicts) > 0:
			return fault.New(fault.RunFinished, "run %q has finished, and awaits no decision", id)
		case root.ended:
			e.muted = true // its ending event was raised when it ended
			return nil
		case run.info.Expired:
			root.fail(errExpired())
			return nil
		}
		if err := e.restoreOptions(&run.records[0]); err != nil {
			return err
		}
		if root.tools != nil {
			return e.proceed(run, verdicts)
		}
		// Until the tools are known, nothing can be decided, and a server that is down must not end the run.
		e.opening = true
		root.findTools(func(err error) {
			if e.opening = false; err == nil {
				err = e.interrupted()
			}
			if err == nil {
				err = e.proceed(run, verdicts)
			}
			if err != nil {
				e.refuse(fault.From(err, fault.MCP))
			}
		})
		return nil
	})
}

// restoreOptions puts the run under the options that it started with, and the secrets given now.
func (e *engine) restoreOptions(start *journal.Record) error {
	var kept stored
	if err := json.Unmarshal([]byte(cmp.Or(start.Options, "{}")), &kept); err != nil {
		return fault.Wrap(err, fault.JournalCorrupt, "the run's options")
	}
	given := map[string]bool{"model": e.options.Model != "", "mcpHeaders": e.options.MCPHeaders != nil}
	for _, secret := range kept.Secrets {
		if !given[secret] && e.replay == nil {
			return fault.New(fault.InvalidOptions, "the run's option %q held secrets, which are not stored: give it again", secret)
		}
	}
	options := *e.options
	kept.Model = cmp.Or(options.Model, kept.Model)
	options.Saved, e.options = kept.Saved, &options
	e.root.govern(e.root.plan) // a repeated start has applied options of its own
	_, err := e.configure(&options.Saved)
	return err
}

// proceed takes the verdicts, if all of them are sound, and lets the machine move.
func (e *engine) proceed(run *storedRun, verdicts map[string]Verdict) error {
	root := &e.root
	var missing error
	root.walk(func(m *machine, c *call) {
		if m.plan == nil {
			return // its parent lacks the subagent, which is reported
		}
		t := m.knownTool(c.Name)
		if c.child != nil {
			c.child.spent = run.elapsed(c.child.path)
		}
		if c.child != nil && t != nil && t.child != nil {
			c.child.govern(t.child.plan())
		}
		decision := verdicts[c.pending].Decision
		if c.verdict != nil {
			decision = c.verdict.Decision
		}
		lacking := m.tools != nil && (t == nil || c.child != nil && t.child == nil)
		if lacking && c.counted && decision != Reject && decision != Respond {
			missing = fault.New(fault.ToolNotFound, "the run is in a call of tool %q, which this agent lacks", c.Name)
		}
	})
	if missing != nil {
		return missing
	}
	take, err := run.approvals(root, verdicts)
	if err != nil {
		return err
	}
	e.log.keepExpiry(run.info.ExpiresAt)
	root.begin(run.elapsed(""))
	root.record(&journal.Record{Kind: journal.Resume})
	take()
	root.emit(eventResumed, "")
	return nil
}

// storedRun is a run as the store has it.
type storedRun struct {
	info    RunInfo
	lease   Lease // nil for a finished run, or one that is only read
	chain   *journal.Chain
	records []journal.Record
	session *Session // as the run found it
}

func (s *storedRun) restore(root *machine) error {
	root.session, root.base = s.session.SessionRef, s.session.entries
	return root.restore(s.records)
}

// elapsed is the time that the machine at a path has spent running: pauses and the time after a crash do not count,
// nor does the time after its own last record, when it was only waiting for the run to pause.
func (s *storedRun) elapsed(path string) (total time.Duration) {
	var unclaimed time.Duration
	running := true
	for i := 1; i < len(s.records); i++ {
		r := &s.records[i]
		if running && r.Kind != journal.Resume && r.Kind != journal.Approval {
			unclaimed += max(r.At.Sub(s.records[i-1].At), 0)
		}
		switch {
		case r.Kind == journal.Start && r.Path == path:
			total, unclaimed = 0, 0
		case r.Kind == journal.Resume:
			unclaimed = 0
		case strings.HasPrefix(r.Path+"/", path+"/"):
			total, unclaimed = total+unclaimed, 0
		}
		running = r.Kind == journal.Resume || running && r.Kind != journal.Pause
	}
	return total
}

// lists reports whether listings show exactly these pending calls. They read a copy that no hash covers, and a person
// must not approve one call while looking at another.
func (s *storedRun) lists(pending []Pending) bool {
	if s.info.Status != Paused && s.info.Pending == "" {
		return true
	}
	var listed []Pending
	return json.Unmarshal([]byte(s.info.Pending), &listed) == nil && slices.EqualFunc(listed, pending, func(a, b Pending) bool {
		return a.ID == b.ID && a.Kind == b.Kind && a.Name == b.Name && sameJSON(a.Arguments, b.Arguments)
	})
}

// approvals checks verdicts against the pending calls, and gives the function that records them. One that repeats
// what was decided before is passed over, so a resume that crashed can be given again as it was.
func (s *storedRun) approvals(root *machine, verdicts map[string]Verdict) (take func(), err error) {
	if !s.lists(root.allPending()) {
		return nil, fault.New(fault.JournalCorrupt, "the pending calls that the store lists are not those of the run's journal")
	}
	left := maps.Clone(verdicts)
	var owners []*machine
	var records []*journal.Record
	root.walk(func(m *machine, c *call) {
		v, given := left[c.pending]
		if !given || c.pending == "" || err != nil {
			return
		}
		delete(left, c.pending)
		if record, invalid := m.approval(c, v); invalid != nil {
			err = invalid
		} else {
			owners, records = append(owners, m), append(records, record)
		}
	})
	for i := range s.records {
		r := &s.records[i]
		if v, given := left[r.PendingID]; given && r.Kind == journal.Approval && v.repeats(r) {
			delete(left, r.PendingID)
		}
	}
	if err == nil && len(left) > 0 {
		err = fault.New(fault.InterruptDecisionInvalid, "no call is pending under the id %.80q", slices.Min(slices.Collect(maps.Keys(left))))
	}
	return func() {
		for i, m := range owners {
			m.record(records[i])
		}
	}, err
}

func errExpired() *fault.Error {
	return fault.New(fault.RunExpired, "the run waited too long for a decision")
}
