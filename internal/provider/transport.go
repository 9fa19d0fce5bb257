package provider

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"net"
	"net/http"
	"net/url"
	"os"
	"slices"
	"sync"
	"time"

	"golang.org/x/net/http/httpproxy"

	"github.com/libpraxo/libpraxo/core/media"
)

// connections makes a model's HTTP transport when it is first needed. Requests go straight to the
// transport, with no http.Client above it, so nothing can follow a redirect.
type connections struct {
	proxy          *url.URL // nil for none
	caFiles        []string
	connectTimeout time.Duration

	mu   sync.Mutex
	made *http.Transport
}

// proxyFor gives the proxy for a server, or nil. Its errors leave out the address, which may hold a password.
func proxyFor(base *url.URL, configured string, env map[string]string) (*url.URL, error) {
	switch configured {
	case "none":
		return nil, nil
	case "":
		variables := httpproxy.Config{
			HTTPProxy:  cmp.Or(env["HTTP_PROXY"], env["http_proxy"]),
			HTTPSProxy: cmp.Or(env["HTTPS_PROXY"], env["https_proxy"]),
			NoProxy:    cmp.Or(env["NO_PROXY"], env["no_proxy"]),
			CGI:        env["REQUEST_METHOD"] != "",
		}
		proxy, err := variables.ProxyFunc()(base)
		if err != nil {
			return nil, Invalid("HTTP_PROXY is not trusted in a CGI program: set proxy")
		}
		return proxy, nil
	}
	proxy, err := url.Parse(configured)
	if err != nil || proxy.Host == "" || !slices.Contains([]string{"http", "https", "socks5", "socks5h"}, proxy.Scheme) {
		return nil, Invalid(`proxy is neither "none" nor an http, https or socks5 URL`)
	}
	return proxy, nil
}

func (c *connections) transport() (*http.Transport, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.made != nil {
		return c.made, nil
	}
	roots, err := loadRoots(c.caFiles)
	if err != nil {
		return nil, err
	}
	c.made = &http.Transport{
		Proxy:               http.ProxyURL(c.proxy),
		DialContext:         (&net.Dialer{Timeout: c.connectTimeout}).DialContext,
		TLSClientConfig:     &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12},
		TLSHandshakeTimeout: c.connectTimeout,
		ForceAttemptHTTP2:   true,
		// Without pings, every retry would go down the same dead HTTP/2 connection.
		HTTP2:                  &http.HTTP2Config{SendPingTimeout: time.Minute},
		DisableCompression:     true, // a compressing gateway holds deltas back
		MaxIdleConnsPerHost:    256,
		IdleConnTimeout:        90 * time.Second,
		MaxResponseHeaderBytes: 1 << 20,
	}
	return c.made, nil
}

// Close closes the idle connections. The model stays usable.
func (c *connections) Close() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.made != nil {
		c.made.CloseIdleConnections()
	}
	return nil
}

// loadRoots gives the system's authorities and those in files, or nil, which means the system's alone.
func loadRoots(files []string) (*x509.CertPool, error) {
	if len(files) == 0 {
		return nil, nil
	}
	roots, err := x509.SystemCertPool()
	if err != nil {
		roots = x509.NewCertPool()
	}
	for _, file := range files {
		pem, err := os.ReadFile(file)
		if err != nil {
			return nil, Invalid("reading the authorities of caFile or SSL_CERT_FILE: %v", err)
		}
		text, _ := media.DecodeText(string(pem)) // PEM is ASCII, and what stands around it may be in any encoding
		if !roots.AppendCertsFromPEM([]byte(text)) {
			return nil, Invalid("%s holds no PEM certificate", file)
		}
	}
	return roots, nil
}
