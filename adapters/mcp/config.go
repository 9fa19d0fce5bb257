package mcp

import "github.com/libpraxo/libpraxo/core/wire"

// Server is one entry of mcpServers, in the shape that desktop and editor configs have.
// It needs either Command or a URL.
//
// Command, Args, Cwd, the URL and the values of Env and Headers may hold ${NAME}, ${env:NAME},
// ${NAME:-default}, ${userHome} and ${pathSeparator}. An unset variable without a default is an error.
type Server struct {
	// Command is a program that speaks MCP on stdio: a path, or a name on the PATH. No shell reads it.
	Command string `json:"command,omitempty"`
	// Args are the program's arguments.
	Args []string `json:"args,omitempty"`
	// Env is added to the program's minimal environment.
	Env map[string]string `json:"env,omitempty"`
	// Cwd is the program's working directory. The default is the host's.
	Cwd string `json:"cwd,omitempty"`

	// URL is the http or https address of a streamable HTTP server.
	URL string `json:"url,omitempty"`
	// ServerURL is Windsurf's name for URL.
	ServerURL string `json:"serverUrl,omitempty"`
	// Headers go with every HTTP request. A run's headers replace those of the same name.
	Headers map[string]string `json:"headers,omitempty"`
	// OAuth, if present, has the server's requests carry a token, unless a run brings an Authorization header.
	OAuth *OAuth `json:"oauth,omitempty"`

	// Type is "stdio", or one of "http", "streamable-http", "streamable_http" and "streamableHttp".
	// It is optional, and must agree with Command or URL. The retired "sse" transport is refused.
	Type string `json:"type,omitempty"`
	// Transport is another name for Type.
	Transport string `json:"transport,omitempty"`
	// TransportType is Cline's older name for Type.
	TransportType string `json:"transportType,omitempty"`
	// Disabled leaves the server out. Its other fields are then not read.
	Disabled bool `json:"disabled,omitempty"`

	// Prefix is put before the name of each of the server's tools, exactly as written.
	Prefix string `json:"prefix,omitempty"`
	// Tools, if present, names the only tools to offer; "*" stands for all. Names here, in Idempotent, in Final
	// and in AutoApprove are the server's own, without Prefix.
	Tools []string `json:"tools,omitzero"`
	// DisabledTools names tools not to offer, with or without Prefix. * and ? are wildcards.
	DisabledTools []string `json:"disabledTools,omitempty"`
	// Idempotent names the tools that may run again when a call's outcome is unknown; "*" stands for all.
	Idempotent []string `json:"idempotent,omitempty"`
	// Final names the tools whose result is the run's answer; "*" stands for all.
	Final []string `json:"final,omitempty"`
	// Parallel says whether the server's tools may run beside other calls of a turn. The default is true.
	Parallel *bool `json:"parallel,omitempty"`
	// TimeoutMs bounds one tool call. The default, and 0, is 60000.
	TimeoutMs int64 `json:"timeoutMs,omitempty"`
	// StartupTimeoutMs bounds connecting, and each reading of the tool list. The default, and 0, is 60000.
	StartupTimeoutMs int64 `json:"startupTimeoutMs,omitempty"`
	// MaxSessions bounds the open sessions, one for each set of run headers. The default, and 0, is 64.
	MaxSessions int `json:"maxSessions,omitempty"`
	// Protocol is "auto" (the default), or pins a version: "2026-07-28", or one that begins with
	// initialize: "2025-11-25", "2025-06-18", "2025-03-26" or "2024-11-05".
	Protocol string `json:"protocol,omitempty"`
	// Elicitation says what a server gets when it asks the user to fill in a form: "refuse" (the default),
	// "ask", which puts it to the run's approver, or "defaults", which accepts the form's own default values.
	Elicitation string `json:"elicitation,omitempty"`
	// Pin is the hash that the offered tools and the instructions must have: see Client.Pins.
	Pin string `json:"pin,omitempty"`
	// Instructions says whether the model gets the server's instructions. The default is true.
	Instructions *bool `json:"instructions,omitempty"`

	// AutoApprove, if present, lists the tools that need no approval, and all others then do. It may also be
	// true or "*" for all, or false for none. It lifts nothing that a policy says.
	AutoApprove wire.JSON `json:"autoApprove,omitempty"`
	// AlwaysAllow is Roo Code's name for AutoApprove. A tool in either needs no approval.
	AlwaysAllow wire.JSON `json:"alwaysAllow,omitempty"`

	// The rest is other clients' settings. Any JSON is accepted, and has no effect: clients disagree on the
	// unit of timeout.
	Timeout     wire.JSON `json:"timeout,omitempty"`
	Description wire.JSON `json:"description,omitempty"`
	Dev         wire.JSON `json:"dev,omitempty"`
	Gallery     wire.JSON `json:"gallery,omitempty"`
	Version     wire.JSON `json:"version,omitempty"`
}

// OAuth says how to get a server's tokens. Its texts, but for Grant and Scopes, may hold variables as a Server's do.
type OAuth struct {
	// Grant is "authorization_code" (the default), for which a person logs in, "client_credentials" for a service,
	// or "token_exchange", which needs IdentityProvider.
	Grant string `json:"grant,omitempty"`
	// ClientID is that of a registered client, or the https address of a client's metadata. Without it, a login
	// registers one.
	ClientID string `json:"clientId,omitempty"`
	// ClientSecret or the key in PrivateKeyFile proves who the client is, to Issuer alone. KeyID names the key.
	ClientSecret   string `json:"clientSecret,omitempty"`
	PrivateKeyFile string `json:"privateKeyFile,omitempty"`
	KeyID          string `json:"keyId,omitempty"`
	// Issuer is the only authorization server to deal with.
	Issuer string `json:"issuer,omitempty"`
	// Scopes are asked for in place of those that the server names.
	Scopes []string `json:"scopes,omitzero"`
	// RedirectURI is the loopback address that a registered client's logins come back to. The default is a free port.
	RedirectURI string `json:"redirectUri,omitempty"`
	// CallbackPort stands for the RedirectURI http://localhost:PORT/callback, as in Claude Code.
	CallbackPort int `json:"callbackPort,omitempty"`
	// TokenDir is the folder of the token file. The default is praxo/tokens in the user's folder for state.
	TokenDir string `json:"tokenDir,omitempty"`
	// IdentityProvider is the company's own, which vouches for the user.
	IdentityProvider *IdentityProvider `json:"identityProvider,omitempty"`
}

// IdentityProvider trades the ID token in IDTokenFile, at TokenURL, for a grant that the server's issuer accepts.
type IdentityProvider struct {
	TokenURL     string `json:"tokenUrl"`
	ClientID     string `json:"clientId"`
	ClientSecret string `json:"clientSecret,omitempty"`
	IDTokenFile  string `json:"idTokenFile"`
}
