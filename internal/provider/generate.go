package provider

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/wire"
)

const (
	longestWait    = 2 * time.Minute // a server that asks for more gets no retry
	longestMessage = 2000            // bytes of an error's text
)

// Generate makes one turn, trying again after failures that may pass. stream may be nil.
func (m *model) Generate(ctx context.Context, call *wire.Request, stream core.Stream) (*wire.Response, error) {
	if m.missingKey != nil {
		return nil, m.missingKey
	}
	streamed := stream != nil && stream.Wanted()
	if m.config.Stream != nil {
		streamed = *m.config.Stream
	}
	pauses := backoff.ExponentialBackOff{InitialInterval: 500 * time.Millisecond, RandomizationFactor: 0.25, Multiplier: 2, MaxInterval: 30 * time.Second}
	var spent wire.Usage
	var downgraded downgrades
	var warnings []string // about the downgrades, which are reported only if the request then succeeds
	retries, reconnected, known := m.config.retries(), false, m.target.Load()
	if call.Model != "" && call.Model != known.Model { // what was detected for one model does not hold for another
		known = m.newTarget(call.Model, m.quirks)
	}
	renewed := m.expiring == nil
	for t := known; ; {
		request, err := m.newRequest(call, t, downgraded, streamed)
		if err != nil {
			return nil, err
		}
		key, err := m.credential(ctx, nil)
		if err != nil {
			return &wire.Response{Usage: spent}, m.report(ctx, err)
		}
		turn := &Turn{request: request}
		response, err := m.attempt(ctx, turn, key.header, stream)
		failed, ok := errors.AsType[*failure](err)
		if err != nil && (!ok || ctx.Err() != nil) {
			return &wire.Response{Usage: spent.Plus(turn.Usage)}, m.report(ctx, err)
		}
		if spent = spent.Plus(turn.spent(err != nil)); err == nil {
			m.remember(request, known)
			if stream != nil {
				if call.Step <= 1 { // once in a run
					request.warnOfLoose(stream)
				}
				for _, warning := range warnings {
					stream.Warn(warning)
				}
				request.warnOfIgnoredChoice(&response.Message, stream)
				turn.warnOfTextCall(&response.Message, stream)
			}
			response.Usage = spent
			return response, nil
		}
		failed.message = key.secrets.Scrub(failed.message)
		if !renewed && failed.refusesKey() {
			renewed = true
			if next, err := m.credential(ctx, key); err != nil {
				return &wire.Response{Usage: spent}, m.report(ctx, err)
			} else if next.key != key.key {
				if turn.deltas.emitted() {
					stream.Discard()
				}
				continue
			}
		}
		var adapted *target
		adapted, downgraded = m.adapt(request, failed)
		reconnect := failed.stale && !reconnected
		if turn.deltas.emitted() && (adapted != nil || reconnect || failed.transient && retries > 0) {
			stream.Discard()
		}
		if adapted != nil {
			if t = adapted; request.warning != "" {
				warnings = append(warnings, request.warning)
			}
		} else if reconnect {
			reconnected = true
			_ = m.Close() // it never fails
		} else if retries--; retries < 0 || !pause(ctx, failed, pauses.NextBackOff()) {
			return &wire.Response{Usage: spent}, m.report(ctx, failed)
		}
	}
}

// pause waits before the next attempt, and reports whether there is any point in making it.
func pause(ctx context.Context, failed *failure, backOff time.Duration) bool {
	if !failed.transient {
		return false
	}
	wait := cmp.Or(failed.wait, backOff)
	if deadline, bounded := ctx.Deadline(); wait > longestWait || bounded && time.Until(deadline) < wait {
		failed.message += fmt.Sprintf(" (the next try could not be made for %v)", wait.Round(time.Millisecond))
		return false
	}
	select {
	case <-time.After(wait):
		return true
	case <-ctx.Done():
		return false
	}
}

// report gives the coded error for a call that failed.
func (m *model) report(ctx context.Context, err error) error {
	switch {
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return fault.From(context.Cause(ctx), fault.Timeout)
	case ctx.Err() != nil:
		return fault.From(context.Cause(ctx), fault.Cancelled)
	}
	failed, ok := errors.AsType[*failure](err)
	if !ok {
		return fault.From(err, fault.Model)
	}
	return fault.New(failed.code, "%s at %s: %s", m.protocol.Name, m.base.Host, m.explain(failed))
}

// explain gives a failure's message with no secret and no control character in it.
func (m *model) explain(failed *failure) string {
	return strings.ReplaceAll(m.secrets.Message(failed.message, longestMessage), "\n", " ")
}
