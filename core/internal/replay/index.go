package replay

import (
	"maps"
	"slices"
	"strings"

	"github.com/libpraxo/libpraxo/core/internal/machine"
	"github.com/libpraxo/libpraxo/core/internal/port"
	"github.com/libpraxo/libpraxo/core/internal/state"
	"github.com/libpraxo/libpraxo/core/journal"
	"github.com/libpraxo/libpraxo/core/jsontext"
)

// place says where in a run a record stands.
type place struct {
	kind       journal.Kind
	path       string
	step, call int
}

// index finds a journal's records by their place.
type index struct {
	records   []journal.Record
	positions map[place][]int // of the records that have not been taken
	groupEnd  map[place]int   // for a result, the last call of its turn that had started by then
	intents   map[place][]int // for a turn, the positions of its intents, from the first that is yet to be made again
	pause     []int           // for each record, the position of the last pause before it, or 0
}

func newIndex(records []journal.Record) index {
	x := index{records, map[place][]int{}, map[place]int{}, map[place][]int{}, make([]int, len(records))}
	started, pause := map[place]int{}, 0
	for i := range records {
		r := &records[i]
		at, turn, verdicts := place{r.Kind, r.Path, r.Step, r.Call}, place{path: r.Path, step: r.Step}, place{journal.Approval, r.Path, r.Step, r.Call}
		if x.pause[i] = pause; r.Kind == journal.Intent && r.Dropped || r.Kind == journal.Hook && r.Sent > 0 {
			continue
		}
		switch r.Kind {
		case journal.Pause:
			pause = i
		case journal.Hook:
			at.kind = hookKind(r.Name)
		case journal.Intent:
			started[turn] = max(started[turn], r.Call)
			x.intents[turn] = append(x.intents[turn], i)
		case journal.Result:
			x.groupEnd[at] = started[turn]
		case journal.Request:
			// An edit that was void, or a subagent's approval that had to be asked for again above it, counts for nothing.
			if last := x.last(verdicts); last != nil && (r.Text != "" || last.Depth > 0 && last.Decision == port.Approve && !r.Unknown) {
				x.positions[verdicts] = x.positions[verdicts][:len(x.positions[verdicts])-1]
			}
		}
		if r.Kind != journal.Approval || r.Decision != port.Retry {
			x.positions[at] = append(x.positions[at], i)
		}
	}
	return x
}

// next gives the position of the first record at a place that has not been taken, or -1.
func (x *index) next(at place) int {
	if len(x.positions[at]) == 0 {
		return -1
	}
	return x.positions[at][0]
}

// take gives that record, or nil.
func (x *index) take(at place) *journal.Record {
	i := x.next(at)
	if i < 0 {
		return nil
	}
	x.positions[at] = x.positions[at][1:]
	return &x.records[i]
}

// last gives the last record at a place, or nil.
func (x *index) last(at place) *journal.Record {
	if found := x.positions[at]; len(found) > 0 {
		return &x.records[found[len(found)-1]]
	}
	return nil
}

func (x *index) end(s *state.State) *journal.Record {
	return x.last(place{journal.End, s.Path(), 0, 0})
}

// ofCall gives the place of a call's records of one kind, or with number 0 of the turn's.
func ofCall(kind journal.Kind, s *state.State, number int) place {
	return place{kind, s.Path(), s.Steps(), number}
}

// ofNextStep gives the place of the next model call's records of one kind.
func ofNextStep(kind journal.Kind, s *state.State) place {
	return place{kind, s.Path(), s.Steps() + 1, 0}
}

// salt gives that of the run's markers. If the run had none, any will do.
func (x *index) salt() string {
	for i := range x.records {
		if salt := x.records[i].Salt; salt != "" {
			return salt
		}
	}
	return "replay"
}

// models gives stand-ins for the run's own models, in the order in which it came to them.
func (x *index) models() (models []machine.Model) {
	for i := range x.records {
		r := &x.records[i]
		if r.Model != "" && r.Path == "" && r.Kind != journal.Summary && !slices.ContainsFunc(models, func(m machine.Model) bool { return m.ID == r.Model }) {
			models = append(models, standInModel(r.Model))
		}
	}
	return models
}

func standInModel(id string) machine.Model {
	provider, name, _ := strings.Cut(id, ":")
	return machine.Model{Provider: provider, Name: name, ID: id, Price: asRecorded}
}

// namesModel reports whether the run's options put another model in the place of the agent's.
func (x *index) namesModel() bool {
	_, named := maps.Collect(jsontext.Members(string(x.records[0].Options)))["model"]
	return named
}
