package oauth

import (
	"context"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
)

// documents stands in for the web, and opens no connection.
type documents struct {
	t                *testing.T
	resource, issuer string
}

func (d documents) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.URL.Scheme != "https" || IsLoopback(r.URL) || r.Method != http.MethodGet {
		d.t.Errorf("discovery has sent %s %s", r.Method, r.URL)
	}
	body := d.resource
	if strings.Contains(r.URL.Path, "authorization-server") {
		body = d.issuer
	}
	return &http.Response{StatusCode: http.StatusOK, Header: http.Header{"Content-Type": {"application/json"}}, Body: io.NopCloser(strings.NewReader(body)), Request: r}, nil
}

func challenging(header string) challenge {
	return readChallenge(&http.Response{Header: http.Header{"Www-Authenticate": {header}}})
}

// Whatever a server says, a token is asked for that server alone, and a secret goes only to the configured issuer.
func FuzzDiscovery(f *testing.F) {
	const issuer = `{"issuer":"https://login.example","authorization_endpoint":"https://login.example/a","token_endpoint":"https://login.example/t",` +
		`"code_challenge_methods_supported":["S256"]}`
	f.Add(`Bearer resource_metadata="https://mcp.example/about", scope="a b"`, `{"resource":"https://mcp.example/v1","authorization_servers":["https://login.example"]}`, issuer)
	f.Add(`Basic realm="x"`, `<html>`, issuer)
	f.Add(``, `{"resource":"https://MCP.example:443/","authorization_servers":[],"scopes_supported":["a"]}`, `{}`)
	server := &url.URL{Scheme: "https", Host: "mcp.example", Path: "/v1"}
	f.Fuzz(func(t *testing.T, header, resource, issuer string) {
		for _, config := range []Config{{}, {Issuer: "https://login.example", ClientSecret: "s"}} {
			config.Server, config.HTTP = server, documents{t, resource, issuer}
			found, err := New(config).discover(context.Background(), challenging(header), []string{"earlier"})
			if err != nil {
				continue
			}
			named, err := url.Parse(found.resource)
			if err != nil || named.Scheme != "https" || !strings.EqualFold(named.Hostname(), server.Host) || !slices.Contains(found.scopes, "earlier") {
				t.Fatalf("it would ask for %q with the scopes %q", found.resource, found.scopes)
			}
			if config.Issuer != "" && strings.TrimSuffix(found.Issuer, "/") != config.Issuer {
				t.Fatalf("the secret would go to %q", found.Issuer)
			}
		}
	})
}

// A challenge is read as it was written, whatever its texts hold, and beside another scheme's.
func FuzzChallenge(f *testing.F) {
	f.Add("files:read files:write", `Say "please", and scope="admin"`, "api")
	f.Add("a", `C:\`, `a\", b=`)
	f.Add("", "a, b", "")
	f.Add("a", "", "x")
	f.Fuzz(func(t *testing.T, scope, description, realm string) {
		if strings.ContainsFunc(scope+description+realm, func(c rune) bool { return c < ' ' || c > '~' }) {
			return
		}
		quoted := func(text string) string { return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(text) + `"` }
		bearer := "Bearer realm=" + quoted(realm) + ", error=insufficient_scope, error_description=" + quoted(description) + ", scope=" + quoted(scope)
		for _, header := range []string{bearer, "Basic realm=" + quoted(realm) + ", " + bearer, bearer + ", DPoP scope=other"} {
			if got := challenging(header); !got.lacksScope || !slices.Equal(got.scopes, strings.Fields(scope)) || got.reason != reason("insufficient_scope", description) {
				t.Fatalf("%s is read as %+v", header, got)
			}
		}
	})
}
