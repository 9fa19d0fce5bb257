package secret_test

import (
	"net/url"
	"testing"

	"github.com/libpraxo/libpraxo/internal/secret"
)

func TestEveryFormOfASecretIsHidden(t *testing.T) {
	s := secret.Scrubber{Mask: "#"}
	s.Add(` a/b"c `, "1", "wxyz", "yz-longer")
	s.AddHeader("Bearer t0k3")
	s.AddURL(&url.URL{User: url.UserPassword("anna", "hunter2"), RawQuery: "key=q123"})
	other := s
	other.Add("only")
	for text, want := range map[string]string{
		`a/b"c a/b\"c a\/b\"c a%2Fb%22c`:     "# # # #",
		"Bearer t0k3, t0k3":                  "#, #",
		"anna hunter2 YW5uYTpodW50ZXIy q123": "# # # #",
		"wxyz-longer":                        "wx#",
		"only 1":                             "only 1",
	} {
		if got := s.Scrub(text); got != want {
			t.Errorf("%s gave %s", text, got)
		}
	}
	if got := s.Message("\x1b[m\nhunter2éé", 8); got != "[m\n#é…" {
		t.Errorf("got %q", got)
	}
}
