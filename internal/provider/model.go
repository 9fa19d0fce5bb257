package provider

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/internal/secret"
)

// Protocol is what one adapter knows: where requests go, how they are written and how replies are read.
type Protocol struct {
	Name      string // the provider's, in a configuration
	BaseURL   string // the vendor's
	KeyHeader string
	Headers   map[string]string
	// Conversation is the field of a request that holds the messages.
	Conversation string
	// SortsReasoning says that the vendor's own server drops the reasoning that a model cannot read,
	// so that reasoning need not be tied to the model that made it.
	SortsReasoning bool
	// OpenAIStyle says that the protocol is one of OpenAI's, which each vendor serves under a path of its own.
	OpenAIStyle bool

	// Subset is what the server takes in strict mode.
	Subset Subset

	// Route completes a copy of the base address, whose path has no final slash.
	Route func(address *url.URL, model string, stream bool)
	// AcceptsID reports whether the server takes a call id that it did not make.
	AcceptsID func(quirks *Quirks, id string) bool
	// Carries reports whether the protocol has a form for a file.
	Carries func(file Content) bool
	// Encode writes a request.
	Encode func(request *Request, body *Body)
	// EncodeTool writes an element of Request.Tools.
	EncodeTool func(tool Tool) string
	// NewReader gives what reads one reply into turn.
	NewReader func(turn *Turn) Reader
	// Adapt, if not nil, sets a quirk that the configuration left open when the server's error for the
	// request shows what it should be. It reports whether it did.
	Adapt func(request *Request, quirks *Quirks, text ErrorText) bool
}

// Reader reads one reply.
type Reader interface {
	// Event takes one object of a stream.
	Event(event Value) error
	// Whole takes a reply that was not streamed.
	Whole(reply Value) error
}

// model is a server that speaks a Protocol.
type model struct {
	connections
	protocol    Protocol
	config      Config
	quirks      Quirks // as configured, or known from the address
	limits      jsontext.Limits
	base        url.URL
	keyless     http.Header // what every request has
	fixed       credential
	expiring    *expiringKey // in place of fixed, unless nil
	missingKey  error
	secrets     secret.Scrubber
	idleTimeout time.Duration
	target      atomic.Pointer[target] // for the configured name; replaced when a quirk is detected
	refused     refusals
}

// New makes a model without any I/O. It is also core.Described and an io.Closer.
// env stands for the process's environment.
func New(protocol Protocol, cfg Config, env map[string]string, limits jsontext.Limits) (core.Model, error) {
	if err := cmp.Or(cfg.check(), checkBody(string(cfg.Body), protocol.Conversation, limits)); err != nil {
		return nil, err
	}
	base, err := url.Parse(cmp.Or(cfg.BaseURL, protocol.BaseURL))
	if err != nil || base.Hostname() == "" || base.Scheme != "http" && base.Scheme != "https" {
		return nil, Invalid("baseUrl is not an http or https URL")
	}
	m := &model{protocol: protocol, config: cfg, quirks: cfg.Quirks, limits: limits, secrets: secret.Scrubber{Mask: "***"}}
	m.idleTimeout = cmp.Or(core.Milliseconds(cfg.IdleTimeoutMs), 10*time.Minute)
	if err := cmp.Or(m.quirks.resolve(vendorAt(base)), m.authenticate(base, env), m.planConnections(base, env)); err != nil {
		return nil, err
	}
	m.base = url.URL{Scheme: base.Scheme, Host: base.Host, Path: strings.TrimRight(base.Path, "/"), RawQuery: base.RawQuery}
	if m.base.Path == "" && protocol.OpenAIStyle {
		m.base.Path = vendorAt(base).path
	}
	m.target.Store(m.newTarget(cfg.Name, m.quirks))
	return m, nil
}

func checkBody(body, conversation string, limits jsontext.Limits) error {
	if body == "" || body == "null" {
		return nil
	}
	if limits.Check(body) != nil || !Value(jsontext.Trim(body)).IsObject() {
		return Invalid("body is not a JSON object")
	}
	for key := range jsontext.Members(body) {
		if key == conversation || key == "tools" || key == "stream" {
			return Invalid("body may not set %q", key)
		}
	}
	return nil
}

func (m *model) planConnections(base *url.URL, env map[string]string) error {
	proxy, err := proxyFor(base, m.config.Proxy, env)
	if proxy != nil {
		m.secrets.AddURL(proxy)
	}
	m.proxy = proxy
	m.connectTimeout = cmp.Or(core.Milliseconds(m.config.ConnectTimeoutMs), 10*time.Second)
	if base.Scheme == "https" || proxy != nil && proxy.Scheme == "https" {
		files := []string{m.config.CAFile, env["SSL_CERT_FILE"]}
		m.caFiles = slices.DeleteFunc(files, func(file string) bool { return file == "" })
	}
	return err
}

// Describe gives the provider and the configured name.
func (m *model) Describe() (provider, name string) { return m.protocol.Name, m.config.Name }
