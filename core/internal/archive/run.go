package archive

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	json "github.com/goccy/go-json"

	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/internal/port"
	"github.com/libpraxo/libpraxo/core/internal/state"
	"github.com/libpraxo/libpraxo/core/journal"
	"github.com/libpraxo/libpraxo/core/wire"
)

// Run is a run as the store has it.
type Run struct {
	Info    port.RunInfo
	Lease   port.Lease // nil for a finished run, or one that is only read
	Chain   *journal.Chain
	Records []journal.Record
	Session wire.SessionRef
	History []*wire.Entry // the session as the run found it
	Stored  History       // and as it is now, if the run is unfinished
}

// Submitted reports whether the run was stored without being started, and has not been started since.
func (r *Run) Submitted() bool { return len(r.Records) == 1 && r.Records[0].Submitted }

// Options are a run's options as its journal has them.
type Options struct {
	port.Saved
	Secrets []string `json:"secrets,omitempty"` // the options that a resume must give again
}

// JSON gives the options for a start record, or nothing if there are none.
func (o Options) JSON() (wire.JSON, error) {
	text, err := json.Marshal(o)
	if err != nil {
		return "", fault.Wrap(err, fault.InvalidOptions, "the options")
	}
	return wire.JSON(strings.TrimPrefix(string(text), "{}")), nil
}

// Options gives the options that the run started with.
func (r *Run) Options() (kept Options, err error) {
	if err := json.Unmarshal([]byte(cmp.Or(r.Records[0].Options, "{}")), &kept); err != nil {
		return kept, fault.Wrap(err, fault.JournalCorrupt, "the run's options")
	}
	return kept, nil
}

// Elapsed gives, by path, how long the run and each subagent have been running. Pauses and the time after a crash
// do not count, nor does the time after a subagent's last record, when it only waited for the run to pause, nor that of
// the run that a retry goes on from.
func (r *Run) Elapsed() map[string]time.Duration {
	elapsed, counted := map[string]time.Duration{}, map[string]time.Duration{}
	var clock, resumed time.Duration // the time that the run has been running: in all, and at its last resume
	running := true
	for i := 1; i < len(r.Records); i++ {
		record := &r.Records[i]
		if running && !record.Copied && record.Kind != journal.Resume && record.Kind != journal.Approval {
			clock += max(record.At.Sub(r.Records[i-1].At), 0)
		}
		switch record.Kind {
		case journal.Start:
			elapsed[record.Path], counted[record.Path] = 0, clock
		case journal.Pause:
			running = false
		case journal.Resume:
			running, resumed = true, clock
		}
		for path := record.Path + "/"; path != ""; {
			path = path[:strings.LastIndexByte(path, '/')]
			elapsed[path], counted[path] = elapsed[path]+clock-max(counted[path], resumed), clock
		}
	}
	return elapsed
}

// NewVerdicts leaves out the verdicts that repeat what was decided before, so that a resume that crashed can be given
// again as it was. It fails if listings, which read a copy that no hash covers, show other pending calls than s has:
// a person must not approve one call while looking at another.
func (r *Run) NewVerdicts(s *state.State, verdicts map[string]port.Verdict) (map[string]port.Verdict, error) {
	var listed []port.Pending
	if (r.Info.Status == port.Paused || r.Info.Pending != "") && (json.Unmarshal([]byte(r.Info.Pending), &listed) != nil ||
		!slices.EqualFunc(listed, s.Pending("", r.Session), func(a, b port.Pending) bool {
			return a.ID == b.ID && a.Kind == b.Kind && a.Name == b.Name && sameJSON(a.Arguments, b.Arguments)
		})) {
		return nil, fault.New(fault.JournalCorrupt, "the pending calls that the store lists are not those of the run's journal")
	}
	verdicts = maps.Clone(verdicts)
	for i := range r.Records {
		old := &r.Records[i]
		if v, given := verdicts[old.PendingID]; given && old.Kind == journal.Approval && v.Decision == old.Decision &&
			sameJSON(v.Arguments, old.Arguments) && sameJSON(cmp.Or(v.Result, "null"), cmp.Or(old.Result, "null")) {
			delete(verdicts, old.PendingID)
		}
	}
	return verdicts, nil
}
