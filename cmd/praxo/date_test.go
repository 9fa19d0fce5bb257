package main

import (
	"testing"
	"time"
)

func TestDatesAsPeopleTypeThem(t *testing.T) {
	now := time.Date(2025, 3, 1, 1, 30, 0, 0, time.FixedZone("", -9*3600))
	for text, want := range map[string]string{
		"now":                         "2025-03-01 10:30:00Z",
		"Today":                       "2025-03-01 00:00:00Z",
		"yesterday":                   "2025-02-28 00:00:00Z",
		"90min":                       "2025-03-01 09:00:00Z",
		"12h":                         "2025-02-28 22:30:00Z",
		"30 days ago":                 "2025-01-30 10:30:00Z",
		"99999w":                      "0108-08-25 10:30:00Z", // more than a Duration holds
		"2025/1/5":                    "2025-01-05 00:00:00Z",
		"2025-01-31 9:05":             "2025-01-31 09:05:00Z",
		"2025-01-31 14:00:07Z":        "2025-01-31 14:00:07Z",
		"2025-01-31 14:00:07 +0100":   "2025-01-31 13:00:07Z",
		"2025-01-31T14:00:07.5+02:00": "2025-01-31 12:00:07Z",
	} {
		if at, err := parseDate("--since", text, now); err != nil || describeTime(at) != want {
			t.Errorf("%q gave %v, %v; want %s", text, at, err, want)
		}
	}
	for _, text := range []string{"", "30", "3m", "-1d", "01/02/2025", "25-01-02", "2025-02-30", "soon"} {
		if at, err := parseDate("--since", text, now); err == nil {
			t.Errorf("%q gave %v", text, at)
		}
	}
}
