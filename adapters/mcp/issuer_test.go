package mcp_test

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"testing"

	"github.com/libpraxo/libpraxo/adapters/mcp"
)

// issuer is an authorization server, and the gate before a fake MCP server. It is strict: a refresh token works once,
// and a second use of one ends the login.
type issuer struct {
	url, serverURL string
	fake           *fake

	mu      sync.Mutex
	edit    func(path string, document map[string]any) // changes the metadata
	onToken func(http.ResponseWriter, *http.Request) (done bool)
	life    int    // of a token, in seconds
	scope   string // that a call needs
	page    url.Values
	granted string
	access  string
	refresh string
	grants  []string
}

func startIssuer(t *testing.T, s setup) (*issuer, mcp.Server) {
	i := &issuer{life: 3600}
	_, i.fake = s.start(t, script{})
	i.url, i.serverURL = serve(t, http.HandlerFunc(i.authorize)), serve(t, http.HandlerFunc(i.guard))+"/mcp"
	return i, mcp.Server{URL: i.serverURL, OAuth: &mcp.OAuth{TokenDir: t.TempDir() + "/tokens"}}
}

func (i *issuer) change(change func()) {
	i.mu.Lock()
	defer i.mu.Unlock()
	change()
}

// expire ends the access token, of which the client is not told.
func (i *issuer) expire() { i.change(func() { i.access = "none" }) }

// issued gives the types of the grants that got a token.
func (i *issuer) issued() (grants string) {
	i.change(func() { grants = strings.Join(i.grants, " ") })
	return grants
}

func (i *issuer) describe(w http.ResponseWriter, r *http.Request, document map[string]any) {
	if i.edit != nil {
		i.edit(r.URL.Path, document)
	}
	w.Header().Set("Content-Type", "application/json")
	_, _ = io.WriteString(w, quote(document))
}

func (i *issuer) guard(w http.ResponseWriter, r *http.Request) {
	passes := false
	i.change(func() {
		switch token := r.Header.Get("Authorization"); {
		case r.URL.Path == "/about":
			i.describe(w, r, map[string]any{"resource": i.serverURL, "authorization_servers": []string{i.url}, "scopes_supported": []string{"read"}})
		case token != "Bearer "+i.access && token != "Bearer own-token":
			w.Header().Set("WWW-Authenticate", `Bearer resource_metadata="http://`+r.Host+`/about"`)
			w.WriteHeader(http.StatusUnauthorized)
		case !strings.Contains(i.granted, i.scope):
			w.Header().Set("WWW-Authenticate", `Bearer error="insufficient_scope", scope="`+i.scope+`", resource_metadata="http://`+r.Host+`/about"`)
			w.WriteHeader(http.StatusForbidden)
		default:
			passes = true
		}
	})
	if passes {
		i.fake.ServeHTTP(w, r)
	}
}

func (i *issuer) authorize(w http.ResponseWriter, r *http.Request) {
	var onToken func(http.ResponseWriter, *http.Request) bool
	if i.change(func() { onToken = i.onToken }); r.URL.Path == "/token" && onToken != nil && onToken(w, r) {
		return
	}
	i.mu.Lock()
	defer i.mu.Unlock()
	switch r.URL.Path {
	case "/.well-known/oauth-authorization-server":
		i.describe(w, r, map[string]any{
			"issuer": i.url, "authorization_endpoint": i.url + "/authorize", "token_endpoint": i.url + "/token",
			"registration_endpoint": i.url + "/register", "code_challenge_methods_supported": []string{"S256"},
		})
	case "/register":
		i.describe(w, r, map[string]any{"client_id": "registered"})
	case "/authorize":
		i.page = r.URL.Query()
		answer := url.Values{"state": {i.page.Get("state")}, "code": {"the-code"}}
		if strings.Contains(i.page.Get("scope"), "unknown") {
			answer.Set("error", "invalid_scope")
			answer.Del("code")
		}
		http.Redirect(w, r, i.page.Get("redirect_uri")+"?"+answer.Encode(), http.StatusFound)
	case "/token":
		i.token(w, r)
	default:
		http.NotFound(w, r)
	}
}

func (i *issuer) token(w http.ResponseWriter, r *http.Request) {
	grant, valid := r.FormValue("grant_type"), false
	switch grant {
	case "authorization_code":
		proof := sha256.Sum256([]byte(r.FormValue("code_verifier")))
		valid, i.granted = base64.RawURLEncoding.EncodeToString(proof[:]) == i.page.Get("code_challenge"), i.page.Get("scope")
	case "refresh_token":
		valid = r.FormValue("refresh_token") == i.refresh
	case "client_credentials":
		_, secret, _ := r.BasicAuth()
		valid, i.granted = secret == "the-secret" || r.FormValue("client_assertion") != "", r.FormValue("scope")
	}
	if !valid || !strings.HasPrefix(i.serverURL, r.FormValue("resource")) || r.FormValue("resource") == "" {
		i.access, i.refresh = "none", "none"
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(http.StatusBadRequest)
		_, _ = io.WriteString(w, quote(map[string]string{"error": "invalid_grant", "error_description": r.Form.Encode() + r.Header.Get("Authorization")}))
		return
	}
	i.grants = append(i.grants, grant)
	i.access, i.refresh = fmt.Sprint("access-secret-", len(i.grants)), fmt.Sprint("refresh-secret-", len(i.grants))
	i.describe(w, r, map[string]any{"access_token": i.access, "refresh_token": i.refresh, "token_type": "bearer", "expires_in": i.life})
}
