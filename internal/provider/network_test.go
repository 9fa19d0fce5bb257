package provider_test

import (
	"cmp"
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/internal/provider"
)

// serveTLS gives an HTTP/2 server with a certificate for loopback and for hosts, and the file of its authority.
func serveTLS(t *testing.T, reply http.HandlerFunc, hosts ...string) (*server, string) {
	public, private, keyErr := ed25519.GenerateKey(nil)
	template := &x509.Certificate{DNSNames: hosts, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, NotAfter: time.Now().Add(time.Hour)}
	der, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	file := filepath.Join(t.TempDir(), "ca.pem")
	if err := cmp.Or(keyErr, err, os.WriteFile(file, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}), 0o600)); err != nil {
		t.Fatal(err)
	}
	s := unstarted(t, reply)
	s.EnableHTTP2, s.TLS = true, &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{der}, PrivateKey: private}}}
	s.StartTLS()
	return s, file
}

// tunnelTo is a proxy that leads every CONNECT to one server of ours, whatever host it names.
func tunnelTo(t *testing.T, target *server) *server {
	return serve(t, func(w http.ResponseWriter, _ *http.Request) {
		far, dialErr := net.Dial("tcp", target.Listener.Addr().String())
		near, _, err := w.(http.Hijacker).Hijack()
		if err := cmp.Or(dialErr, err); err != nil {
			t.Error(err)
			return
		}
		_, _ = io.WriteString(near, "HTTP/1.1 200 OK\r\n\r\n")
		go func() { _, _ = io.Copy(far, near); _ = far.Close() }()
		_, _ = io.Copy(near, far)
		_ = near.Close()
	})
}

func TestPrivateAuthority(t *testing.T) {
	s, file := serveTLS(t, ok(answers["openai"]))
	call := func(cfg provider.Config, env map[string]string) error {
		cfg.BaseURL, cfg.MaxRetries = s.URL, new(2)
		_, err := newModel(t, "openai", cfg, env, jsontext.Limits{}).Generate(context.Background(), chat(user("hi")), nil)
		return err
	}
	wantCode(t, call(provider.Config{}, nil), fault.Model, "certificate")
	wantCode(t, call(provider.Config{CAFile: file + ".missing"}, nil), fault.InvalidOptions, "ca.pem.missing")
	if err := errors.Join(call(provider.Config{CAFile: file}, nil), call(provider.Config{}, map[string]string{"SSL_CERT_FILE": file})); err != nil || s.last().ProtoMajor != 2 {
		t.Error(err, s.last().Proto)
	}
	saved, err := os.ReadFile(file)
	if err := errors.Join(err, os.WriteFile(file, append([]byte("\uFEFF"), saved...), 0o600), call(provider.Config{CAFile: file}, nil)); err != nil {
		t.Error("with a byte order mark:", err)
	}
}

func TestVendorKeysGoOnlyToTheirVendors(t *testing.T) {
	hosts := []string{"api.openai.com", "api.anthropic.com", "generativelanguage.googleapis.com", "api.groq.com",
		"api.openai.com.example.com", "mine.openai.azure.com"}
	s, file := serveTLS(t, status(418, ""), hosts...)
	env := map[string]string{
		"HTTPS_PROXY": tunnelTo(t, s).URL, "SSL_CERT_FILE": file, "MINE": "key-mine",
		"OPENAI_API_KEY": "key-openai\n", "ANTHROPIC_API_KEY": "key-anthropic", "GOOGLE_API_KEY": "key-google", "GROQ_API_KEY": "key-groq",
	}
	plain := serve(t, status(418, ""))
	env["HTTP_PROXY"] = plain.URL
	for _, c := range []struct{ name, base, variable, want string }{
		{"openai", "", "", "Authorization: Bearer key-openai"},
		{"openai-responses", "", "", "Authorization: Bearer key-openai"},
		{"anthropic", "", "", "X-Api-Key: key-anthropic"},
		{"gemini", "", "", "X-Goog-Api-Key: key-google"},
		{"openai", "https://api.groq.com/openai/v1", "", "Authorization: Bearer key-groq"},
		{"openai", "https://mine.openai.azure.com/openai/v1", "MINE", "Api-Key: key-mine"},
		{"openai", "https://mine.openai.azure.com/openai/v1", "", ""},
		{"openai", "https://api.openai.com.example.com/v1", "", ""},
		{"openai", "https://api.openai.com@api.openai.com.example.com/v1", "", ""},
		{"openai", "https://api.openai.com:8443/v1", "", ""},
		{"openai", "http://api.openai.com/v1", "", ""},
		{"anthropic", s.URL, "", ""},
	} {
		model := newModel(t, c.name, provider.Config{BaseURL: c.base, APIKeyEnv: c.variable}, env, jsontext.Limits{})
		_, err := model.Generate(context.Background(), chat(user("hi")), nil)
		wantCode(t, err, fault.Model, "418")
		got := s.last()
		if strings.HasPrefix(c.base, "http:") {
			got = plain.last()
		}
		var seen strings.Builder
		_ = got.Header.Write(&seen)
		seen.WriteString(got.RequestURI + got.body)
		if !strings.Contains(seen.String(), c.want) || strings.Count(seen.String(), "key-") != strings.Count(c.want, "key-") {
			t.Errorf("%+v: the server saw %s", c, seen.String())
		}
	}

	before := s.count()
	delete(env, "OPENAI_API_KEY")
	for words, cfg := range map[string]provider.Config{"OPENAI_API_KEY": {}, "apiKeyEnv": {APIKeyEnv: "UNSET"}} {
		_, err := newModel(t, "openai", cfg, env, jsontext.Limits{}).Generate(context.Background(), chat(user("hi")), nil)
		if wantCode(t, err, fault.ModelAuth, words); s.count() != before {
			t.Error("a request went out without its key")
		}
	}
}

func TestProxySettings(t *testing.T) {
	proxy, direct := serve(t, ok(answers["openai"])), serve(t, ok(answers["openai"]))
	address := strings.Replace(proxy.URL, "//", "//me:word@", 1)
	t.Setenv("HTTP_PROXY", address) // which is not the environment that models are given
	for _, c := range []struct {
		setting string
		env     map[string]string
		proxied bool
	}{
		{address, nil, true},
		{"", map[string]string{"http_proxy": address}, true},
		{"", nil, false},
		{"none", map[string]string{"HTTP_PROXY": address}, false},
		{"", map[string]string{"HTTP_PROXY": address, "NO_PROXY": ".test"}, false},
	} {
		model := newModel(t, "openai", provider.Config{BaseURL: "http://model.test/v1", Proxy: c.setting}, c.env, jsontext.Limits{})
		provider.TransportOf(model).DialContext = func(_ context.Context, network, address string) (net.Conn, error) {
			return net.Dial(network, strings.Replace(address, "model.test:80", direct.Listener.Addr().String(), 1))
		}
		before := proxy.count()
		generate(t, model, chat(user("hi")))
		if proxy.count() > before != c.proxied || c.proxied && proxy.last().Header.Get("Proxy-Authorization") == "" {
			t.Errorf("%+v went the wrong way", c)
		}
	}
}

func TestRedirectsAreNotFollowed(t *testing.T) {
	eachProvider(t, func(t *testing.T, name string) {
		elsewhere := serve(t, ok(answers[name]))
		s := serve(t, status(307, "", "Location", elsewhere.URL))
		_, err := s.model(t, name, provider.Config{APIKey: "secret", MaxRetries: new(2)}).Generate(context.Background(), chat(user("hi")), nil)
		if wantCode(t, err, fault.Model, "redirect"); elsewhere.count() != 0 || s.count() != 1 {
			t.Errorf("%d and %d requests", s.count(), elsewhere.count())
		}
	})
}

func TestErrorsShowNoSecret(t *testing.T) {
	const key, echo = "SECRET/key+1", "SECRET/key+1 SECRET%2Fkey%2B1 SECRET-token SECRET-query SECRET-word"
	garbage := func(w http.ResponseWriter, _ *http.Request) {
		conn, _, _ := w.(http.Hijacker).Hijack()
		_, _ = io.WriteString(conn, key+"\r\n\r\n")
		_ = conn.Close()
	}
	replies := []http.HandlerFunc{
		status(401, `{"error":{"message":"\u001b[2J \u0053ECRET/key+1 `+echo+`"}}`), status(500, `{"other":"SECRET\/key+1 \u0053ECRET/key+1"}`),
		status(502, strings.Repeat("x", 1985)+echo), ok(events(`{"error":{"message":"` + echo + `"}}`)), ok("error: " + echo + "\n"), ok(echo), garbage,
	}
	eachProvider(t, func(t *testing.T, name string) {
		s := serve(t, replies...)
		model := newModel(t, name, provider.Config{
			BaseURL: strings.Replace(s.URL, "//", "//me:SECRET-word@", 1) + "?key=SECRET-query",
			APIKey:  key, Headers: map[string]string{"X-Gateway": "Bearer SECRET-token"},
		}, nil, jsontext.Limits{})
		for range replies {
			_, err := model.Generate(context.Background(), chat(user("hi")), nil)
			if text := fmt.Sprint(err, errors.Unwrap(err)); err == nil || provider.Mentions(text, "SEC", "RET", "\x1b") {
				t.Errorf("got %q", text)
			}
		}
	})
}

func TestConnectTimeout(t *testing.T) {
	silent, err := net.Listen("tcp", "127.0.0.1:0") // it never answers the handshake
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = silent.Close() }()
	model := newModel(t, "openai", provider.Config{BaseURL: "https://" + silent.Addr().String(), ConnectTimeoutMs: 30}, nil, jsontext.Limits{})
	_, err = model.Generate(context.Background(), chat(user("hi")), nil)
	wantCode(t, err, fault.ModelTimeout, "timeout")
}

func TestAKeptConnectionThatWasClosedCostsNoRetry(t *testing.T) {
	hangUp := func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }
	s := serve(t, ok(answers["openai"]), hangUp, ok(answers["openai"]), hangUp)
	model := s.model(t, "openai", provider.Config{})
	generate(t, model, chat(user("hi")))
	generate(t, model, chat(user("hi")))
	_, err := model.Generate(context.Background(), chat(user("hi")), nil)
	if wantCode(t, err, fault.Model, "connection"); s.count() != 5 {
		t.Errorf("%d requests", s.count())
	}
}

func TestConnectionsAreKept(t *testing.T) {
	s := serve(t, ok(answers["openai"]), func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, events(delta(`"content":"hi"`), finish("stop"), "[DONE]"))
		w.(http.Flusher).Flush()
	})
	model := s.model(t, "openai", provider.Config{})
	clients := map[string]bool{}
	for range 20 {
		generate(t, model, chat(user("hi")))
		clients[s.last().RemoteAddr] = true
	}
	if len(clients) > 5 { // on a busy machine the end of a body can be too late now and then
		t.Errorf("20 calls took %d connections", len(clients))
	}
}
