package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/libpraxo/libpraxo/adapters/mcp/internal/oauth"
	"github.com/libpraxo/libpraxo/adapters/mcp/internal/transport"
	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/internal/secret"
)

// Login has a person authorize the use of a server, and gives the path of the file that then holds the tokens.
// visit gets the address to open in a browser, and must not wait for the login.
func Login(ctx context.Context, name string, config Server, env map[string]string, visit func(address string)) (tokenFile string, err error) {
	config.Disabled = false
	client, err := New(map[string]Server{name: config}, env, jsontext.Limits{})
	if err != nil {
		return "", err
	}
	defer client.Close()
	s := client.servers[0]
	switch {
	case s.URL == "":
		return "", fault.New(fault.InvalidOptions, "MCP server %q has no url, and so no login", name)
	case s.tokens == nil:
		return "", fault.New(fault.InvalidOptions, `MCP server %q would use no login: give it "oauth": {}`, name)
	case s.oauth.Grant != oauth.GrantLogin:
		return "", fault.New(fault.InvalidOptions, "MCP server %q needs no login with the grant %s", name, s.oauth.Grant)
	}
	first, cancel := within(ctx, "startupTimeoutMs", s.StartupTimeoutMs)
	defer cancel()
	response, err := (&transport.Dialer{URL: s.URL, HTTP: client.transport, Header: s.header}).Challenge(first)
	if err == nil {
		err = oauth.Login(ctx, s.tokens, response, visit)
	}
	if err != nil {
		s.secrets.Add(s.tokens.Secrets()...)
		return "", s.wrap(errors.New(s.secrets.Message(err.Error(), maxMessageBytes)), fault.MCP)
	}
	return s.tokens.File(), nil
}

func (s *settings) resolveOAuth(server *url.URL, variables *expander) (err error) {
	given := s.OAuth
	expand := func(key, text string) string { return variables.expand("oauth."+key, text) }
	// What is no secret stays readable in errors, even if it comes from a variable.
	plain := func(key, text string) string {
		defer func(secrets int) { variables.values = variables.values[:secrets] }(len(variables.values))
		return expand(key, text)
	}
	// The host may change its working directory later.
	path := func(key, text string) string {
		if text = plain(key, text); text == "" {
			return ""
		}
		if rest, ok := strings.CutPrefix(text, "~/"); ok {
			text = filepath.Join(plain(key, "${userHome}"), rest)
		}
		absolute, failure := filepath.Abs(text)
		err = cmp.Or(err, failure)
		return absolute
	}
	c := &oauth.Config{
		Server: server, Grant: cmp.Or(given.Grant, oauth.GrantLogin), Issuer: plain("issuer", given.Issuer), Scopes: given.Scopes,
		ClientID: plain("clientId", given.ClientID), ClientSecret: expand("clientSecret", given.ClientSecret),
		PrivateKeyFile: path("privateKeyFile", given.PrivateKeyFile), KeyID: plain("keyId", given.KeyID),
		Folder: cmp.Or(path("tokenDir", given.TokenDir), tokenFolder(variables.env)),
	}
	if c.Scopes != nil {
		c.Scopes = append([]string{}, strings.Fields(strings.Join(c.Scopes, " "))...)
	}
	if p := given.IdentityProvider; p != nil {
		c.Provider = oauth.IdentityProvider{
			TokenURL: plain("identityProvider.tokenUrl", p.TokenURL), ClientID: plain("identityProvider.clientId", p.ClientID),
			ClientSecret: expand("identityProvider.clientSecret", p.ClientSecret), IDTokenFile: path("identityProvider.idTokenFile", p.IDTokenFile),
		}
	}
	redirect := plain("redirectUri", given.RedirectURI)
	if given.CallbackPort != 0 {
		if redirect != "" || given.CallbackPort < 0 || given.CallbackPort > 65535 {
			return errors.New("oauth: give redirectUri, or a callbackPort from 1 to 65535")
		}
		redirect = fmt.Sprintf("http://localhost:%d/callback", given.CallbackPort)
	}
	if redirect != "" {
		if c.Redirect, _ = url.Parse(redirect); c.Redirect == nil || c.Redirect.Scheme != "http" || !oauth.IsLoopback(c.Redirect) {
			return errors.New("oauth.redirectUri must be an http address on loopback, such as http://127.0.0.1:8976/callback")
		}
	}
	s.oauth = c
	s.secrets.Add(c.ClientSecret, c.Provider.ClientSecret)
	if c.ClientSecret != "" {
		s.secrets.Add(secret.BasicToken(url.UserPassword(url.QueryEscape(c.ClientID), url.QueryEscape(c.ClientSecret))))
	}
	return cmp.Or(err, s.checkOAuth())
}

func (s *settings) checkOAuth() error {
	c := s.oauth
	provider, _ := url.Parse(c.Provider.TokenURL)
	switch confidential := c.ClientSecret+c.PrivateKeyFile != ""; {
	case !slices.Contains([]string{oauth.GrantLogin, oauth.GrantService, oauth.GrantExchange}, c.Grant):
		return fmt.Errorf("oauth.grant %q is none of %s, %s and %s", c.Grant, oauth.GrantLogin, oauth.GrantService, oauth.GrantExchange)
	case !oauth.IsSecure(c.Server):
		return errors.New("oauth needs an https url, or one on loopback")
	case s.header.Get("Authorization") != "" || c.Server.User != nil:
		return errors.New("give oauth, or credentials in an Authorization header or the url, not both")
	case c.ClientSecret != "" && c.PrivateKeyFile != "":
		return errors.New("oauth: give clientSecret or privateKeyFile, not both")
	case confidential && c.ClientID == "":
		return errors.New("oauth: clientSecret and privateKeyFile need a clientId")
	case c.Grant != oauth.GrantLogin && !confidential:
		return fmt.Errorf("oauth.grant %s needs a clientId, with a clientSecret or a privateKeyFile", c.Grant)
	case (c.Grant == oauth.GrantExchange) != (s.OAuth.IdentityProvider != nil):
		return fmt.Errorf("oauth.grant %s and oauth.identityProvider go together", oauth.GrantExchange)
	case c.Grant == oauth.GrantExchange && (provider == nil || !oauth.IsSecure(provider) || c.Provider.ClientID == "" || c.Provider.IDTokenFile == ""):
		return errors.New("oauth.identityProvider needs an https tokenUrl, a clientId and an idTokenFile")
	case c.Grant == oauth.GrantLogin && c.Folder == "":
		return errors.New("oauth needs a tokenDir, since the environment names no home folder")
	}
	return nil
}

// tokenFolder gives the user's own folder for tokens, or "" if the environment names none.
func tokenFolder(env environment) string {
	state := env["XDG_STATE_HOME"]
	if windows {
		state = env["LOCALAPPDATA"]
	} else if !filepath.IsAbs(state) {
		state = filepath.Join(env["HOME"], ".local", "state")
	}
	if !filepath.IsAbs(state) {
		return ""
	}
	return filepath.Join(state, "praxo", "tokens")
}
