// Package memory is the in-process memory store, and the rules for records that every store shares.
package memory

import (
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/google/uuid"
	"golang.org/x/text/cases"

	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/core/wire"
)

// FrameEvent is the frame of a run's answer, and of a record that names none.
const FrameEvent = "event"

var frames = []string{FrameEvent, "decision", "experience", "procedure", "workspace_state", "constraint", "intention"}

// Complete makes a record ready to store: it supplies a missing id, time and frame.
// A frame that the contract does not know is INVALID_ARGUMENT, and bad metadata JSON_INVALID.
func Complete(record wire.MemoryRecord, now time.Time) (wire.MemoryRecord, error) {
	if record.Frame == "" {
		record.Frame = FrameEvent
	}
	if !slices.Contains(frames, record.Frame) {
		return wire.MemoryRecord{}, fault.New(fault.InvalidArgument, "memory frame %q is not one of %s", record.Frame, strings.Join(frames, ", "))
	}
	return CompleteAnyFrame(record, now)
}

// CompleteAnyFrame is Complete for the C Core's callers, whose frame is any text and stays as it is.
func CompleteAnyFrame(record wire.MemoryRecord, now time.Time) (wire.MemoryRecord, error) {
	if record.Metadata != "" {
		if err := jsontext.Check(string(record.Metadata)); err != nil {
			return wire.MemoryRecord{}, fault.Wrap(err, fault.Code(err), "memory metadata")
		}
	}
	if record.ID == "" {
		record.ID = uuid.NewString()
	}
	if record.CreatedAt == "" {
		record.CreatedAt = now.UTC().Format(time.RFC3339Nano)
	}
	return record, nil
}

// Fold applies full Unicode case folding. A record matches when its folded content holds the folded query.
func Fold(text string) string {
	folded := make([]byte, 0, len(text))
	for i := 0; i < len(text); {
		if c := text[i]; c < utf8.RuneSelf {
			if 'A' <= c && c <= 'Z' {
				c += 'a' - 'A'
			}
			folded = append(folded, c)
			i++
			continue
		}
		// Folding needs no context, so the slow tables see only what is not ASCII.
		start := i
		for i < len(text) && text[i] >= utf8.RuneSelf {
			i++
		}
		// They swap the cases of Cherokee, which lowering mends.
		folded = append(folded, strings.ToLower(cases.Fold().String(text[start:i]))...)
	}
	return string(folded)
}

// timeLayouts are RFC 3339 and its usual shortenings. One without a zone is in UTC.
var timeLayouts = []string{time.RFC3339, time.DateOnly, "2006-01-02T15:04:05", time.DateTime, "2006-01-02 15:04:05Z07:00"}

// SortKey gives a key whose byte order is the order of CreatedAt values, the oldest first. Times compare as
// instants; any other text is older than every time and compares as bytes. Among equal keys, the record
// that was put later is the newer.
func SortKey(createdAt string) string {
	const beforeYearZero = 1e11         // seconds, so that no key has a sign
	upper := strings.ToUpper(createdAt) // RFC 3339 allows t and z
	for _, layout := range timeLayouts {
		if at, err := time.Parse(layout, upper); err == nil {
			// Each number gets a leading 1, which fixes its width.
			return strconv.FormatInt(1e12+beforeYearZero+at.Unix(), 10) + strconv.Itoa(1e9 + at.Nanosecond())[1:]
		}
	}
	return "0" + createdAt
}
