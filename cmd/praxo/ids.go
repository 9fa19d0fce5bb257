package main

import (
	"context"
	"slices"
	"strings"

	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/fault"
)

// A purpose decides which ids a prefix may stand for.
type purpose int

const (
	toLook purpose = iota // any id
	toAct                 // only a random one: a script that means order-1, which is gone, must not act on order-12
)

const (
	uuidShape = "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx"
	// leastToAct is the shortest prefix that is acted on.
	leastToAct = 4
	// leastToContinue is longer, since a --session that names no session begins one.
	leastToContinue = 8
)

// beginsUUID reports whether text is a random id, or the start of one.
func beginsUUID(text string) bool {
	for i, c := range []byte(text) {
		if i == len(uuidShape) || (c == '-') != (uuidShape[i] == '-') || !strings.ContainsRune("-0123456789abcdef", rune(c)) {
			return false
		}
	}
	return true
}

// complete gives the id that begins with a prefix. If none does it gives the prefix, for the caller to find missing.
func complete[T any](a *app, noun, prefix string, why purpose, items []T, idOf func(T) string) (string, error) {
	var ids []string
	for _, item := range items {
		if id := idOf(item); prefix != "" && strings.HasPrefix(id, prefix) {
			ids = append(ids, id)
		}
	}
	if len(ids) == 0 {
		return prefix, nil
	}
	slices.Sort(ids)
	first := ids[0]
	// Without this, no prefix could stand for a run that has been retried.
	ids = slices.DeleteFunc(ids, func(id string) bool { return strings.HasPrefix(id, first+"-retry-") })
	switch {
	case len(ids) > 1:
		return "", usageError("%s begin with %.80q, such as %.200q and %.200q", count(len(ids), noun), prefix, ids[0], ids[1])
	case why == toAct && (len(prefix) < leastToAct || len(first) != len(uuidShape) || !beginsUUID(first)):
		return "", fault.New(fault.RunNotFound, "there is no %s %.200q; if you mean %.200q, give that id whole", noun, prefix, first)
	}
	if !a.quiet {
		a.note("%s is %s %s", prefix, noun, first)
	}
	return first, nil
}

func (a *app) findRun(ctx context.Context, archive *core.Archive, given string, why purpose) (string, error) {
	if _, err := archive.Run(ctx, a.tenant, given); err == nil || fault.Code(err) != fault.RunNotFound {
		return given, err
	}
	runs, err := archive.Runs(ctx, a.tenant, core.RunFilter{})
	if err != nil {
		return "", err
	}
	id, err := complete(a, "run", given, why, runs, func(run core.RunInfo) string { return run.RunID })
	if id == given {
		a.mentionOtherTenants(ctx, archive)
	}
	return id, err
}

// withRun does work on the stored run that an id or its prefix names.
func (a *app) withRun(given string, why purpose, work func(ctx context.Context, archive *core.Archive, runID string) error) error {
	return a.withArchive(func(ctx context.Context, archive *core.Archive) error {
		runID, err := a.findRun(ctx, archive, given, why)
		if err != nil {
			return err
		}
		return work(ctx, archive, runID)
	})
}

func (a *app) findSession(ctx context.Context, archive *core.Archive, given string, why purpose) (string, error) {
	if _, _, err := archive.Session(ctx, a.tenant, given); err == nil || fault.Code(err) != fault.SessionNotFound {
		return given, err
	}
	sessions, err := archive.Sessions(ctx, a.tenant, core.Page{})
	if err != nil {
		return "", err
	}
	if why == toAct {
		sessions = slices.DeleteFunc(sessions, func(s core.SessionInfo) bool { return len(s.ID) != len(uuidShape) || !beginsUUID(s.ID) })
	}
	return complete(a, "session", given, why, sessions, func(session core.SessionInfo) string { return session.ID })
}

// sessionToContinue gives the id that --session means to a new message.
func (a *app) sessionToContinue(ctx context.Context, archive *core.Archive) (string, error) {
	if len(a.session) < leastToContinue || len(a.session) >= len(uuidShape) || !beginsUUID(a.session) {
		return a.session, nil
	}
	return a.findSession(ctx, archive, a.session, toAct)
}

func findPending(calls []core.Pending, given string) (string, error) {
	var ids []string
	for _, call := range calls {
		if call.ID == given {
			return given, nil
		}
		if len(given) >= leastToAct && strings.HasPrefix(call.ID, given) {
			ids = append(ids, call.ID)
		}
	}
	switch len(ids) {
	case 0:
		return "", fault.New(fault.InterruptDecisionInvalid, "no call is pending under the id %.80q", given)
	case 1:
		return ids[0], nil
	}
	return "", usageError("%d pending calls begin with %.80q", len(ids), given)
}
