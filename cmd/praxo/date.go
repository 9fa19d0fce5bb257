package main

import (
	"regexp"
	"strconv"
	"strings"
	"time"
)

const dateForms = `2025-01-31 or "2025-01-31 14:00" in UTC, today, yesterday, or an age such as 12h or 30d`

// age has no "m", which could mean minutes or months.
var age = regexp.MustCompile(`^(\d{1,5}) ?(min|minutes?|h|hours?|d|days?|w|weeks?)( ago)?$`)

// parseDate reads a flag's date. One without a zone is in UTC, as are all the times that the command shows.
func parseDate(flag, given string, now time.Time) (time.Time, error) {
	text, now := strings.ToLower(strings.TrimSpace(given)), now.UTC()
	switch today := now.Truncate(24 * time.Hour); text {
	case "":
		return now, usageError("%s needs a date: %s", flag, dateForms)
	case "now":
		return now, nil
	case "today":
		return today, nil
	case "yesterday":
		return today.AddDate(0, 0, -1), nil
	}
	if parts := age.FindStringSubmatch(text); parts != nil {
		n, _ := strconv.ParseInt(parts[1], 10, 64) // five digits always fit
		seconds := map[byte]int64{'m': 60, 'h': 3600, 'd': 86400, 'w': 7 * 86400}[parts[2][0]]
		return time.Unix(now.Unix()-n*seconds, 0).UTC(), nil
	}
	text = strings.NewReplacer("t", " ", "z", "Z", "/", "-").Replace(text)
	for _, clock := range []string{"", " 15:04", " 15:04:05"} {
		for _, zone := range []string{"", "Z07:00", "Z0700", " Z07:00", " Z0700"} {
			if at, err := time.Parse("2006-1-2"+clock+zone, text); err == nil {
				return at, nil
			}
		}
	}
	return now, usageError("%s takes %s; not %.80q", flag, dateForms, given)
}
