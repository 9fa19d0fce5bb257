package otel

import (
	"net/url"
	"testing"
)

func FuzzPairs(f *testing.F) {
	for _, seed := range []string{"", "a=1,b=2", " a = %20 ", "=,=", "a=%zz", "a==+"} {
		f.Add(seed, seed)
	}
	f.Fuzz(func(t *testing.T, noise, value string) {
		if got := pairs(noise + ", key = " + url.PathEscape(value))["key"]; got != value {
			t.Fatalf("got %q, want %q", got, value)
		}
	})
}
