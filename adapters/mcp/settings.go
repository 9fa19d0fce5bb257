package mcp

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/libpraxo/libpraxo/adapters/mcp/internal/oauth"
	"github.com/libpraxo/libpraxo/adapters/mcp/internal/transport"
	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/wire"
	"github.com/libpraxo/libpraxo/internal/secret"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/match"
	"golang.org/x/net/http/httpguts"
)

const (
	defaultTimeoutMs   = 60_000
	maxTimeoutMs       = math.MaxInt32
	defaultMaxSessions = 64
)

// settings is a Server that has been checked, with its variables expanded and its defaults filled in.
type settings struct {
	Server
	environment environment // the child's
	header      http.Header
	oauth       *oauth.Config // nil without the key
	secrets     secret.Scrubber
	asks        bool     // the tools that are not approved need approval
	approved    []string // by autoApprove and alwaysAllow
}

func newSettings(config Server, host environment) (*settings, error) {
	if config.URL != "" && config.ServerURL != "" {
		return nil, errors.New("give url or serverUrl, not both")
	}
	config.URL = cmp.Or(config.URL, config.ServerURL)
	config.TimeoutMs = cmp.Or(config.TimeoutMs, defaultTimeoutMs)
	config.StartupTimeoutMs = cmp.Or(config.StartupTimeoutMs, defaultTimeoutMs)
	config.MaxSessions = cmp.Or(config.MaxSessions, defaultMaxSessions)
	config.Protocol = cmp.Or(config.Protocol, transport.AutoProtocol)
	s := &settings{Server: config, secrets: secret.Scrubber{Mask: "[redacted]"}}
	if err := cmp.Or(s.checkTransport(), s.checkOptions(), s.addApproved("autoApprove", s.AutoApprove), s.addApproved("alwaysAllow", s.AlwaysAllow)); err != nil {
		return nil, err
	}
	variables := expander{env: host}
	var err error
	if s.URL == "" {
		s.resolveProgram(&variables)
	} else {
		err = s.resolveAddress(&variables)
	}
	s.secrets.Add(variables.values...)
	return s, cmp.Or(variables.err, err)
}

func (s *settings) checkTransport() error {
	stdio := s.Command != ""
	switch {
	case stdio == (s.URL != ""):
		return errors.New("give either command or url")
	case stdio && len(s.Headers) > 0:
		return errors.New("headers need a url")
	case stdio && s.OAuth != nil:
		return errors.New("oauth needs a url")
	case !stdio && (len(s.Args) > 0 || len(s.Env) > 0 || s.Cwd != ""):
		return errors.New("args, env and cwd need a command")
	}
	for _, kind := range []string{s.Type, s.Transport, s.TransportType} {
		switch kind {
		case "":
		case "stdio":
			if !stdio {
				return errors.New(`type "stdio" needs a command`)
			}
		case "http", "streamable-http", "streamable_http", "streamableHttp":
			if stdio {
				return fmt.Errorf("type %q needs a url", kind)
			}
		case "sse":
			return errors.New(`the "sse" transport is retired: give the server's streamable HTTP url (often /mcp) and type "http"`)
		default:
			return fmt.Errorf(`type %q is neither "stdio" nor "http"`, kind)
		}
	}
	return nil
}

func (s *settings) checkOptions() error {
	versions := sdk.SupportedProtocolVersions()
	switch {
	case min(s.TimeoutMs, s.StartupTimeoutMs) < 0 || max(s.TimeoutMs, s.StartupTimeoutMs) > maxTimeoutMs:
		return fmt.Errorf("timeoutMs and startupTimeoutMs must be from 0 to %d", maxTimeoutMs)
	case s.MaxSessions < 0:
		return errors.New("maxSessions must not be negative")
	case s.Protocol != transport.AutoProtocol && !slices.Contains(versions, s.Protocol):
		return fmt.Errorf("protocol %q is none of auto, %s", s.Protocol, strings.Join(versions, ", "))
	case !slices.Contains([]string{"", "refuse", elicitAsk, elicitDefaults}, s.Elicitation):
		return fmt.Errorf(`elicitation %q is none of "refuse", "ask" and "defaults"`, s.Elicitation)
	case s.Pin != "" && !isPin(s.Pin):
		return errors.New(`pin must be "sha256:" and 64 hex digits, as praxo check --connect prints it`)
	}
	return nil
}

func (s *settings) resolveProgram(variables *expander) {
	s.Command = variables.expand("command", s.Command)
	s.Cwd = variables.expand("cwd", s.Cwd)
	s.Args = slices.Clone(s.Args)
	for i, arg := range s.Args {
		s.Args[i] = variables.expand("args", arg)
	}
	s.environment = maps.Clone(variables.env)
	maps.DeleteFunc(s.environment, func(name, _ string) bool { return !inherited(name) })
	for name, value := range s.Env {
		value = variables.expand("env."+name, value)
		s.environment[envName(name)] = value
		if !inherited(name) {
			s.secrets.Add(value)
		}
	}
}

func (s *settings) resolveAddress(variables *expander) error {
	address, err := url.Parse(variables.expand("url", s.URL))
	if err != nil || address.Host == "" || (address.Scheme != "http" && address.Scheme != "https") {
		return errors.New("url is not an http or https address")
	}
	s.URL = address.String()
	s.secrets.AddURL(address)
	headers := make(map[string]string, len(s.Headers))
	for name, value := range s.Headers {
		headers[name] = variables.expand("headers."+name, value)
		s.secrets.AddHeader(headers[name])
	}
	if s.header, err = checkHeaders(headers); err != nil || s.OAuth == nil {
		return err
	}
	return s.resolveOAuth(address, variables)
}

// checkHeaders refuses what HTTP cannot carry, and what would let a header stand in for the protocol's own.
func checkHeaders(headers map[string]string) (http.Header, error) {
	header := make(http.Header, len(headers))
	for name, value := range headers {
		name = http.CanonicalHeaderKey(name)
		switch {
		case !httpguts.ValidHeaderFieldName(name):
			return nil, errors.New("a header's name has a character that HTTP forbids")
		case !httpguts.ValidHeaderFieldValue(value):
			return nil, fmt.Errorf("the value of header %s has a character that HTTP forbids", name)
		case strings.HasPrefix(name, "Mcp-Param-") || slices.Contains(
			[]string{transport.SessionHeader, transport.VersionHeader, "Mcp-Method", "Mcp-Name", transport.ResumeHeader}, name):
			return nil, fmt.Errorf("header %s belongs to the protocol", name)
		case header[name] != nil:
			return nil, fmt.Errorf("header %s is given twice", name)
		}
		header.Set(name, value)
	}
	return header, nil
}

// offers reports whether the host wants the tool that the server calls name.
func (s *settings) offers(name string) bool {
	disables := func(pattern string) bool { return s.disables(pattern, name) }
	return (s.Tools == nil || names(s.Tools, name)) && !slices.ContainsFunc(s.DisabledTools, disables)
}

// disables reads an entry of disabledTools widely, since a miss would leave on offer what its author feared.
func (s *settings) disables(pattern, name string) bool {
	return match.Match(name, pattern) || match.Match(s.Prefix+name, pattern)
}

func names(list []string, name string) bool {
	return slices.Contains(list, name) || slices.Contains(list, "*")
}

// probeTime is how long to wait for an answer that may well never come.
func (s *settings) probeTime() time.Duration {
	return min(5*time.Second, core.Milliseconds(s.StartupTimeoutMs)/4)
}

// addApproved reads autoApprove or alwaysAllow. They add up, since editors that share a file each write their own.
func (s *settings) addApproved(key string, value wire.JSON) error {
	var list []string
	switch value {
	case "", "null":
		return nil
	case "false":
	case "true", `"*"`:
		list = []string{"*"}
	default:
		if json.Unmarshal([]byte(value), &list) != nil {
			return fmt.Errorf(`%s must be a list of tools' names, true, false or "*"`, key)
		}
	}
	s.asks, s.approved = true, append(s.approved, list...)
	return nil
}
