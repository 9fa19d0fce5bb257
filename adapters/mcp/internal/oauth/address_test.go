package oauth

import (
	"net/url"
	"testing"
)

// It only compares addresses, and connects to none.
func TestWhichAddressesAServerMayName(t *testing.T) {
	for _, c := range []struct {
		server, named string
		allowed       bool
	}{
		{"https://mcp.example", "https://login.example/token", true},
		{"https://mcp.example", "http://login.example/token", false},
		{"https://mcp.example", "http://localhost:8080", false},
		{"https://mcp.example", "https://127.0.0.1", false},
		{"https://mcp.example", "https://[::ffff:127.0.0.1]", false},
		{"https://mcp.example", "https://10.0.0.1", false},
		{"https://mcp.example", "https://0.0.0.0", false},
		{"https://10.0.0.1/mcp", "https://10.0.0.1:8443", true},
		{"http://localhost:1", "http://127.0.0.1:2", true},
		{"http://localhost:1", "ftp://localhost", false},
	} {
		server, _ := url.Parse(c.server)
		named, _ := url.Parse(c.named)
		if err := checkAddress(named, server); (err == nil) != c.allowed {
			t.Errorf("%s names %s: %v", c.server, c.named, err)
		}
	}
}
