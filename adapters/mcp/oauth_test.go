package mcp_test

import (
	"context"
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/sha512"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"math/big"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/libpraxo/libpraxo/adapters/mcp"
	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/tidwall/gjson"
)

func logIn(t *testing.T, server mcp.Server) (tokenFile string) {
	t.Helper()
	tokenFile, err := mcp.Login(t.Context(), "srv", server, nil, browse)
	if err != nil {
		t.Fatal(err)
	}
	return tokenFile
}

func loginError(t *testing.T, server mcp.Server, visit func(string)) error {
	_, err := mcp.Login(t.Context(), "srv", server, nil, visit)
	return err
}

func needsLogin(t *testing.T, err error, parts ...string) {
	t.Helper()
	if fault.Code(err) != fault.MCPLogin {
		t.Fatalf("got %v, want MCP_LOGIN_REQUIRED", err)
	}
	contains(t, err.Error(), append(parts, `praxo login CONFIG "srv"`)...)
	lacks(t, err.Error(), "-secret")
}

func TestALoginFromBeginningToEnd(t *testing.T) {
	each(t, overHTTP, func(t *testing.T, s setup) {
		i, server := startIssuer(t, s)
		failsWith(t, connect(t, mcp.Server{URL: server.URL}).listError(), "HTTP 401", `"oauth": {}`)
		h := connect(t, server)
		needsLogin(t, h.listError(), "nobody has logged in")

		file := logIn(t, server)
		if runtime.GOOS != "windows" {
			equal(t, "the file's mode", must(os.Stat(file)).Mode().Perm(), 0o600)
			equal(t, "the folder's", must(os.Stat(filepath.Dir(file))).Mode().Perm(), 0o700)
		}
		tool := h.tool("big")
		equal(t, "an echoed token", h.call("reply", reply(`{"isError":true,"content":[{"type":"text","text":"bad access-secret-1"}]}`)).Content, `"bad [redacted]"`)

		i.expire()
		equal(t, "after a refresh", h.text("big", `{"n":1}`), "x")
		equal(t, "times that the tool ran", i.fake.count("tools/call big"), 1)
		equal(t, "grants", i.issued(), "authorization_code refresh_token")

		i.change(func() { i.access, i.refresh = "none", "none" })
		_, err := h.invoke(t.Context(), tool, "{}")
		needsLogin(t, err, "the login has")
		contains(t, fault.From(err, "").ForModel, "was not run")

		logIn(t, server)
		equal(t, "after another login", h.text("big", `{"n":1}`), "x")
		equal(t, "removing the file", os.Remove(file), nil)
		_, err = h.invoke(t.Context(), tool, "{}")
		needsLogin(t, err)
	})
}

// Each client stands for a process: they share only the file.
func TestClientsThatRaceRefreshOnce(t *testing.T) {
	i, server := startIssuer(t, newerHTTP)
	logIn(t, server)
	var hosts []*host
	for range 8 {
		hosts = append(hosts, connect(t, server))
	}
	for round := 1; round <= 3; round++ {
		i.expire()
		var calls sync.WaitGroup
		for _, h := range hosts {
			for range 3 {
				calls.Go(func() {
					tools, err := h.client.Tools(t.Context(), nil, nil)
					if err == nil {
						_, err = h.invoke(t.Context(), tools[1], "{}")
					}
					equal(t, "error", err, nil)
				})
			}
		}
		calls.Wait()
		equal(t, "refreshes", strings.Count(i.issued(), "refresh_token"), round)
	}
}

func TestATokenIsRefreshedBeforeItIsRefused(t *testing.T) {
	i, server := startIssuer(t, newerHTTP)
	i.life = -1
	logIn(t, server)
	i.change(func() { i.life = 3600 })
	connect(t, server).tools()
	equal(t, "grants", i.issued(), "authorization_code refresh_token")
}

func TestALoginOutlivesACancelledRefreshAndAnOutage(t *testing.T) {
	i, server := startIssuer(t, newerHTTP)
	logIn(t, server)
	h := connect(t, server)
	tool := h.tool("big")
	eventually(t, "it listens", func() bool { return i.fake.count("subscriptions/listen") == 1 })

	ctx, cancel := context.WithCancel(t.Context())
	gaveUp := make(chan struct{})
	i.change(func() {
		i.access, i.onToken = "none", func(http.ResponseWriter, *http.Request) bool { cancel(); <-gaveUp; return false }
	})
	_, err := h.invoke(ctx, tool, "{}")
	failsWith(t, err, "canceled")
	close(gaveUp)
	h.client.Close()
	equal(t, "grants", i.issued(), "authorization_code refresh_token")

	i.change(func() {
		i.access, i.onToken = "none", func(w http.ResponseWriter, _ *http.Request) bool { w.WriteHeader(http.StatusBadGateway); return true }
	})
	h = connect(t, server)
	failsWith(t, h.listError(), "HTTP 502")
	i.change(func() { i.onToken = nil })
	equal(t, "result", h.text("big", `{"n":1}`), "x")
}

func TestTokensGoOnlyToTheirOwnServer(t *testing.T) {
	i, server := startIssuer(t, newerHTTP)
	logIn(t, server)
	other := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		equal(t, "what another server got", r.Header.Get("Authorization")+r.FormValue("refresh_token"), "")
		w.WriteHeader(http.StatusUnauthorized)
	}))
	for _, address := range []string{other + "/mcp", server.URL + "/other", server.URL + "?tenant=2"} {
		needsLogin(t, connect(t, mcp.Server{URL: address, OAuth: server.OAuth}).listError(), "nobody has logged in")
	}

	// The refresh token goes neither to an issuer that the server names later, nor after a redirect.
	i.change(func() {
		i.access = "none"
		i.edit = func(_ string, document map[string]any) { document["authorization_servers"] = []string{other} }
		i.onToken = func(w http.ResponseWriter, r *http.Request) bool {
			http.Redirect(w, r, other, http.StatusTemporaryRedirect)
			return true
		}
	})
	h := connect(t, server)
	failsWith(t, h.listError(), "redirect is not followed")

	// A run with a token of its own never falls back on the login.
	i.change(func() { i.onToken = nil })
	equal(t, "with its own token", h.with("Authorization", "Bearer own-token").text("big", `{"n":1}`), "x")
	failsWith(t, h.with("Authorization", "Bearer wrong").listError(), "HTTP 401")
	equal(t, "grants", i.issued(), "authorization_code")
}

func TestATokenFileThatCannotBeTrusted(t *testing.T) {
	_, server := startIssuer(t, newerHTTP)
	file := logIn(t, server)
	if runtime.GOOS != "windows" {
		equal(t, "chmod", os.Chmod(file, 0o644), nil)
		needsLogin(t, connect(t, server).listError(), "open to other users")
		logIn(t, server)
	}
	equal(t, "cutting it", os.Truncate(file, 40), nil)
	needsLogin(t, connect(t, server).listError(), "is damaged")
	logIn(t, server)
	connect(t, server).tools()
}

func TestTheNextLoginAsksForTheScopesThatWereMissing(t *testing.T) {
	i, server := startIssuer(t, newerHTTP)
	logIn(t, server)
	h := connect(t, server)
	tool := h.tool("big")
	call := func(scope string) error {
		i.change(func() { i.scope = scope })
		_, err := h.invoke(t.Context(), tool, "{}")
		return err
	}
	needsLogin(t, call("write"), `lacks the scopes "write"`)
	equal(t, "a call that needs less", call(""), nil)
	logIn(t, server)
	equal(t, "scopes", i.page.Get("scope"), "read write")
	equal(t, "afterwards", call("write"), nil)

	needsLogin(t, call("unknown"))
	failsWith(t, loginError(t, server, browse), "refuses the scopes")
	logIn(t, server)

	server.OAuth.Scopes = []string{"read"}
	failsWith(t, connect(t, server).listError(), `"unknown", which oauth.scopes lacks`)
}

func TestWhatALoginRefuses(t *testing.T) {
	for want, edit := range map[string]map[string]any{
		"that of another server": {"resource": "http://127.0.0.1/mcp"},
		"does not offer PKCE":    {"code_challenge_methods_supported": []string{"plain"}},
		"not an https address":   {"authorization_endpoint": "file://localhost/page"},
		"does not match issuer":  {"issuer": "http://127.0.0.1"},
		"give oauth.clientId":    {"registration_endpoint": ""},
		"names no issuer":        {"authorization_servers": nil},
	} {
		i, server := startIssuer(t, newerHTTP)
		i.edit = func(_ string, document map[string]any) {
			for key, value := range edit {
				document[key] = value
			}
		}
		failsWith(t, loginError(t, server, func(string) { t.Errorf("%s: the browser was opened", want) }), want)
	}

	i, server := startIssuer(t, newerHTTP)
	failsWith(t, loginError(t, mcp.Server{URL: i.url + "/mpc", OAuth: server.OAuth}, nil), "HTTP 404")
	comeBack := func(query string) func(string) {
		return func(address string) {
			asked := must(url.Parse(address)).Query()
			stray := must(http.Get(asked.Get("redirect_uri") + "?state=guess&code=another"))
			equal(t, "a request without the state", stray.StatusCode, http.StatusBadRequest)
			_ = stray.Body.Close()
			browse(asked.Get("redirect_uri") + "?state=" + asked.Get("state") + query)
		}
	}
	failsWith(t, loginError(t, server, comeBack("&error=access_denied&error_description=no")), "refused: access_denied: no")
	failsWith(t, loginError(t, server, comeBack("&code=c&iss=another")), `from the issuer "another"`)
	equal(t, "grants", i.issued(), "")

	// Many servers name their origin as the resource.
	i.change(func() {
		i.edit = func(_ string, document map[string]any) { document["resource"] = strings.TrimSuffix(i.serverURL, "mcp") }
	})
	logIn(t, server)
}

func TestClientCredentials(t *testing.T) {
	i, server := startIssuer(t, olderHTTP)
	folder := server.OAuth.TokenDir
	*server.OAuth = mcp.OAuth{Grant: "client_credentials", ClientID: "service", ClientSecret: "the-secret", TokenDir: folder}
	failsWith(t, connect(t, server).listError(), i.url, "give that as oauth.issuer")
	server.OAuth.Issuer = i.url + "/other"
	failsWith(t, connect(t, server).listError(), "but oauth.issuer is")
	equal(t, "grants", i.issued(), "")

	server.OAuth.Issuer = i.url + "/"
	h := connect(t, server)
	h.tools()
	i.expire()
	equal(t, "with the next token", h.text("big", `{"n":1}`), "x")
	i.change(func() { i.scope = "write" })
	equal(t, "with more scopes", h.text("big", `{"n":1}`), "x")
	equal(t, "tokens", len(strings.Fields(i.issued())), 3)
	_, err := os.Stat(folder)
	equal(t, "nothing is written", os.IsNotExist(err), true)

	server.OAuth.ClientSecret = "wrong-secret"
	lacks(t, failsWith(t, connect(t, server).listError(), "invalid_grant", "Basic [redacted]"), "-secret")
}

// The conformance suite checks P-256, with a JWT library.
func TestPrivateKeys(t *testing.T) {
	rsaKey, ecKey := must(rsa.GenerateKey(rand.Reader, 2048)), must(ecdsa.GenerateKey(elliptic.P384(), rand.Reader))
	edKey := ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
	for algorithm, c := range map[string]struct {
		block  pem.Block
		verify func(message, signature []byte) bool
	}{
		"RS256": {pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(rsaKey)}, func(message, signature []byte) bool {
			digest := sha256.Sum256(message)
			return rsa.VerifyPKCS1v15(&rsaKey.PublicKey, crypto.SHA256, digest[:], signature) == nil
		}},
		"ES384": {pem.Block{Type: "EC PRIVATE KEY", Bytes: must(x509.MarshalECPrivateKey(ecKey))}, func(message, signature []byte) bool {
			digest := sha512.Sum384(message)
			return ecdsa.Verify(&ecKey.PublicKey, digest[:], new(big.Int).SetBytes(signature[:48]), new(big.Int).SetBytes(signature[48:]))
		}},
		"EdDSA": {pem.Block{Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(edKey))}, func(message, signature []byte) bool {
			return ed25519.Verify(edKey.Public().(ed25519.PublicKey), message, signature)
		}},
	} {
		i, server := startIssuer(t, newerHTTP)
		file := filepath.Join(t.TempDir(), "key.pem")
		server.OAuth = &mcp.OAuth{Grant: "client_credentials", ClientID: "service", PrivateKeyFile: file, KeyID: "k1", Issuer: i.url}
		h := connect(t, server)
		failsWith(t, h.listError(), "oauth.privateKeyFile")

		saved := "\uFEFF" + strings.ReplaceAll(string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE"}))+string(pem.EncodeToMemory(&c.block)), "\n", "\r\n")
		equal(t, "saving", os.WriteFile(file, []byte(saved), 0o600), nil)
		assertions := make(chan string, 1)
		i.change(func() {
			i.onToken = func(_ http.ResponseWriter, r *http.Request) bool {
				assertions <- r.FormValue("client_assertion")
				return false
			}
		})
		h.tools()
		parts := strings.Split(<-assertions, ".")
		part := func(n int) []byte { return must(base64.RawURLEncoding.DecodeString(parts[n])) }
		equal(t, "header", gjson.GetBytes(part(0), "[alg,kid]").Raw, quote([]string{algorithm, "k1"}))
		equal(t, "claims", gjson.GetBytes(part(1), "[iss,sub,aud]").Raw, quote([]string{"service", "service", i.url}))
		equal(t, algorithm+" verifies", c.verify([]byte(parts[0]+"."+parts[1]), part(2)), true)
	}
}

func TestMistakesInOAuthSettings(t *testing.T) {
	for keys, want := range map[string]string{
		`"command":"x","oauth":{}`:                                                                         "oauth needs a url",
		`"url":"http://mcp.example","oauth":{}`:                                                            "needs an https url",
		`"url":"https://mcp.example","headers":{"authorization":"x"},"oauth":{}`:                           "not both",
		`"url":"https://mcp.example","oauth":{}`:                                                           "needs a tokenDir",
		`"url":"https://mcp.example","oauth":{"grant":"password"}`:                                         "is none of",
		`"url":"https://mcp.example","oauth":{"grant":"client_credentials","clientId":"a"}`:                "with a clientSecret",
		`"url":"https://mcp.example","oauth":{"clientSecret":"a"}`:                                         "need a clientId",
		`"url":"https://mcp.example","oauth":{"clientId":"a","clientSecret":"${UNSET}"}`:                   "oauth.clientSecret: ${UNSET} is not set",
		`"url":"https://mcp.example","oauth":{"redirectUri":"http://app.example/cb"}`:                      "on loopback",
		`"url":"https://mcp.example","oauth":{"callbackPort":70000}`:                                       "from 1 to 65535",
		`"url":"https://mcp.example","oauth":{"grant":"token_exchange","clientId":"a","clientSecret":"b"}`: "go together",
	} {
		var server mcp.Server
		equal(t, "JSON", json.Unmarshal([]byte("{"+keys+"}"), &server), nil)
		_, err := mcp.New(map[string]mcp.Server{"srv": server}, nil, jsontext.Limits{}) // it does no I/O
		equal(t, keys, fault.Code(err), fault.InvalidOptions)
		contains(t, err.Error(), want)
	}
}
