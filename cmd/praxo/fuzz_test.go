package main

import (
	"slices"
	"strings"
	"testing"
	"time"
)

// A date that is taken is an age that is past, or has the day that was typed. Each usual way to write it gives it again.
func FuzzDate(f *testing.F) {
	for _, seed := range []string{"30 days ago", "99999w", "Yesterday", "2025/1/5", "2025-01-31T14:00:07.5+01:00", "2025-02-30"} {
		f.Add(seed)
	}
	now := time.Date(2025, 3, 1, 1, 30, 0, 0, time.UTC)
	f.Fuzz(func(t *testing.T, text string) {
		at, err := parseDate("--before", text, now)
		if err != nil {
			return
		}
		if text = strings.TrimSpace(text); !strings.ContainsAny(text, "-/") && at.After(now) || strings.ContainsAny(text, "-/") && !strings.HasPrefix(text, at.Format("2006")) {
			t.Fatalf("it gives %v", at)
		}
		for _, layout := range []string{time.RFC3339Nano, "2006/1/2 15:04:05.999999999 -0700"} {
			if again, err := parseDate("--before", at.Format(layout), now); at.Year() >= 0 && (err != nil || !again.Equal(at)) {
				t.Fatalf("%s gives %v, %v", at.Format(layout), again, err)
			}
		}
	})
}

// A prefix never stands for one of two runs, and is acted on only as the start of a random id.
func FuzzPrefix(f *testing.F) {
	const random = "0f3a9c1e-7b2d-4e8f-a1b2-c3d4e5f6a7b8"
	f.Add("0f3a", random+" "+random+"-retry-1 order-12")
	f.Add("order-1", "order-12 order-13")
	f.Fuzz(func(t *testing.T, prefix, list string) {
		a := new(app)
		a.quiet = true
		ids := slices.Compact(slices.Sorted(strings.FieldsSeq(list)))
		for _, why := range []purpose{toLook, toAct} {
			id, err := complete(a, "run", prefix, why, ids, func(id string) string { return id })
			if err != nil || id == prefix {
				continue
			}
			if !slices.Contains(ids, id) || prefix == "" || !strings.HasPrefix(id, prefix) || why == toAct && (len(prefix) < 4 || len(id) != 36 || strings.Count(id, "-") != 4) {
				t.Fatalf("it stands for %q", id)
			}
			for _, other := range ids {
				if other != id && strings.HasPrefix(other, prefix) && !strings.HasPrefix(other, id+"-retry-") {
					t.Fatalf("it stands for %q, though there is %q", id, other)
				}
			}
		}
	})
}
