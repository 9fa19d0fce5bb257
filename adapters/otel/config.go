package otel

import (
	"cmp"
	"net/http"
	"net/url"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/libpraxo/libpraxo/core/fault"
)

// Config is the "telemetry" object of an agent's configuration.
type Config struct {
	// Endpoint is the collector's base URL, to which /v1/traces and /v1/metrics are added.
	Endpoint string `json:"endpoint,omitempty"`
	// Headers go with every export.
	Headers map[string]string `json:"headers,omitempty"`
	// ServiceName is the service.name of all that is exported.
	ServiceName string `json:"serviceName,omitempty"`
	// Content adds messages, arguments, results and error messages to spans.
	Content bool `json:"content,omitempty"`
	// Metrics, if false, exports spans only.
	Metrics *bool `json:"metrics,omitempty"`
}

const (
	defaultEndpoint = "http://localhost:4318"
	otlpVariable    = "OTEL_EXPORTER_OTLP_"
)

// Off reports whether the environment leaves nothing to export.
func (c Config) Off(env map[string]string) bool {
	return !exports("TRACES", env) && !c.exportsMetrics(env)
}

func (c Config) exportsMetrics(env map[string]string) bool {
	return (c.Metrics == nil || *c.Metrics) && exports("METRICS", env)
}

// exports reads the operator's switches, which overrule the configuration.
func exports(signal string, env map[string]string) bool {
	is := func(name, value string) bool { return strings.EqualFold(strings.TrimSpace(env[name]), value) }
	return !is("OTEL_SDK_DISABLED", "true") && !is("OTEL_"+signal+"_EXPORTER", "none")
}

// destination is where one signal goes.
type destination struct {
	url     string
	headers map[string]string
}

// destination works out where "traces" or "metrics" go. Headers in the environment are as a rule
// keys, so they go only to an address that is not the configuration's own.
func (c Config) destination(signal string, env map[string]string) (destination, error) {
	ownVariable := otlpVariable + strings.ToUpper(signal) + "_"
	address, whole := cmp.Or(c.Endpoint, env[otlpVariable+"ENDPOINT"], defaultEndpoint), false
	headers := map[string]string{}
	if c.Endpoint == "" {
		if own := env[ownVariable+"ENDPOINT"]; own != "" {
			address, whole = own, true
		}
		for name, value := range pairs(cmp.Or(env[ownVariable+"HEADERS"], env[otlpVariable+"HEADERS"])) {
			headers[http.CanonicalHeaderKey(name)] = value
		}
	}
	for name, value := range c.Headers {
		headers[http.CanonicalHeaderKey(name)] = value
	}
	// No error quotes a URL or a header, which may hold a key.
	for name, value := range headers {
		if !httpguts.ValidHeaderFieldName(name) {
			return destination{}, fault.New(fault.InvalidOptions, "telemetry: a header's name is not valid in HTTP")
		}
		if !httpguts.ValidHeaderFieldValue(value) {
			return destination{}, fault.New(fault.InvalidOptions, "telemetry: the value of header %s holds a control character", name)
		}
	}
	parsed, err := url.Parse(address)
	if err != nil || (parsed.Scheme != "http" && parsed.Scheme != "https") || parsed.Hostname() == "" {
		return destination{}, fault.New(fault.InvalidOptions, "telemetry: the endpoint, given or from %sENDPOINT, must be an http or https URL", otlpVariable)
	}
	if parsed.User != nil || parsed.RawQuery != "" {
		return destination{}, fault.New(fault.InvalidOptions, "telemetry: the endpoint cannot hold a user or a query; put credentials in headers")
	}
	if !whole {
		// Vendors often give the address for traces as the endpoint.
		parsed.Path = strings.TrimSuffix(strings.TrimRight(parsed.Path, "/"), "/v1/traces") + "/v1/" + signal
	}
	return destination{parsed.String(), headers}, nil
}

// pairs reads a variable of the form "a=1,b=2" with percent-encoded values, and skips what is malformed.
func pairs(list string) map[string]string {
	found := map[string]string{}
	for pair := range strings.SplitSeq(list, ",") {
		key, encoded, ok := strings.Cut(pair, "=")
		key = strings.TrimSpace(key)
		if value, err := url.PathUnescape(strings.TrimSpace(encoded)); ok && key != "" && err == nil {
			found[key] = value
		}
	}
	return found
}
