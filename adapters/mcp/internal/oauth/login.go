package oauth

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"
)

// Login has a person authorize the client, and keeps the tokens. unauthorized is the server's response to a request
// with no token. visit gets the address for the browser, and must not wait for the login.
func Login(ctx context.Context, c *Client, unauthorized *http.Response, visit func(address string)) error {
	earlier, _ := c.readFile() // one that cannot be read is replaced
	found, err := c.discover(ctx, readChallenge(unauthorized), earlier.Scopes)
	if err != nil {
		return err
	}
	if !slices.Contains(found.CodeChallengeMethodsSupported, "S256") {
		return fmt.Errorf("its issuer %q does not offer PKCE with S256", found.Issuer)
	}
	page, err := url.Parse(found.AuthorizationEndpoint)
	if err == nil {
		err = checkAddress(page, c.Server)
	}
	if err != nil {
		return fmt.Errorf("its login page: %w", err)
	}
	state, verifier := rand.Text(), oauth2.GenerateVerifier()
	redirect, err := listen(c.Redirect, state)
	if err != nil {
		return fmt.Errorf("listening for the browser: %w", err)
	}
	defer redirect.close()
	held := credential{Scopes: found.scopes}
	if slices.Contains(found.ScopesSupported, "offline_access") && len(found.scopes) > 0 { // alone, it would displace the default
		found.scopes = union(found.scopes, []string{"offline_access"})
	}
	if held.Endpoint, err = c.identify(ctx, found, redirect.address); err != nil {
		return err
	}
	request := oauth2.Config{ClientID: held.Endpoint.ClientID, Endpoint: oauth2.Endpoint{AuthURL: page.String()}, RedirectURL: redirect.address, Scopes: found.scopes}
	visit(request.AuthCodeURL(state, oauth2.S256ChallengeOption(verifier), oauth2.SetAuthURLParam("resource", found.resource)))
	var answer url.Values
	select {
	case answer = <-redirect.answers:
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	switch issuer := answer.Get("iss"); {
	case issuer != found.Issuer && (issuer != "" || found.AuthorizationResponseIssParameterSupported):
		return fmt.Errorf("the browser came back from the issuer %q, not from %q", issuer, found.Issuer)
	case answer.Get("error") == "invalid_scope" && !within(earlier.Scopes, c.Scopes):
		return errors.Join(errors.New("the issuer refuses the scopes "+strings.Join(found.scopes, " ")), c.forgetScopes(ctx))
	case answer.Get("code") == "":
		return fmt.Errorf("the login was refused%s", reason(answer.Get("error"), answer.Get("error_description")))
	}
	c.noteSecrets(answer.Get("code"), verifier)
	held, err = c.redeem(ctx, held, url.Values{
		"grant_type": {GrantLogin}, "code": {answer.Get("code")}, "code_verifier": {verifier}, "redirect_uri": {redirect.address},
	})
	if err != nil {
		return err
	}
	return c.update(ctx, func() (*credential, error) { return &held, nil })
}

// forgetScopes keeps a scope that the server once asked for, and the issuer refuses, from failing every later login.
func (c *Client) forgetScopes(ctx context.Context) error {
	return c.update(ctx, func() (*credential, error) {
		held, err := c.readFile()
		if held.Scopes = nil; err != nil {
			return nil, err
		}
		return &held, nil
	})
}

// identify gives the endpoint with the configured client, or with one that it registers.
func (c *Client) identify(ctx context.Context, found *authority, redirect string) (endpoint, error) {
	e := c.endpoint(found)
	isDocument := strings.HasPrefix(c.ClientID, "https://") && c.ClientSecret+c.PrivateKeyFile == ""
	switch {
	case c.ClientID != "" && (!isDocument || found.ClientIDMetadataDocumentSupported || found.RegistrationEndpoint == ""):
		return e, nil
	case found.RegistrationEndpoint == "":
		return e, fmt.Errorf("its issuer %q registers no clients by itself: register one there, and give oauth.clientId", found.Issuer)
	}
	if methods := found.TokenEndpointAuthMethodsSupported; len(methods) == 0 || slices.Contains(methods, authNone) {
		e.AuthMethod = authNone
	} else if slices.Contains(methods, authPost) { // some issuers look for the client's id only in the body
		e.AuthMethod = authPost
	}
	client, err := oauthex.RegisterClient(ctx, found.RegistrationEndpoint, &oauthex.ClientRegistrationMetadata{
		ClientName: "libpraxo", ApplicationType: "native", RedirectURIs: []string{redirect}, TokenEndpointAuthMethod: e.AuthMethod,
		GrantTypes: []string{GrantLogin, "refresh_token"}, ResponseTypes: []string{"code"}, Scope: strings.Join(found.scopes, " "),
	}, c.web)
	if err != nil {
		return e, fmt.Errorf("registering with its issuer %q: %w", found.Issuer, err)
	}
	c.noteSecrets(client.ClientSecret)
	e.ClientID, e.ClientSecret, e.AuthMethod = client.ClientID, client.ClientSecret, cmp.Or(client.TokenEndpointAuthMethod, e.AuthMethod)
	return e, nil
}

// redirect is the loopback address to which the issuer sends the browser back.
type redirect struct {
	address string
	state   string
	answers chan url.Values
	server  *http.Server
}

func listen(address *url.URL, state string) (*redirect, error) {
	if address == nil {
		address = &url.URL{Scheme: "http", Host: "127.0.0.1:0", Path: "/callback"}
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(address.Hostname(), cmp.Or(address.Port(), "80")))
	if err != nil {
		return nil, err
	}
	r := &redirect{address: address.String(), state: state, answers: make(chan url.Values, 1)}
	if address.Port() == "0" {
		r.address = "http://" + listener.Addr().String() + address.Path
	}
	r.server = &http.Server{Handler: r, ReadHeaderTimeout: renewalTime, ErrorLog: log.New(io.Discard, "", 0)}
	fault.Go(func() { _ = r.server.Serve(listener) }, nil) // it ends with close
	return r, nil
}

// ServeHTTP takes the first request that has the state. No other can end the login.
func (r *redirect) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	query := request.URL.Query()
	if subtle.ConstantTimeCompare([]byte(query.Get("state")), []byte(r.state)) != 1 {
		http.Error(w, "This is not the login that praxo is waiting for.", http.StatusBadRequest)
		return
	}
	select {
	case r.answers <- query:
	default:
	}
	_, _ = io.WriteString(w, "You can close this page. The terminal shows how the login went.\n")
}

// close lets the browser have its page first.
func (r *redirect) close() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	if err := r.server.Shutdown(ctx); errors.Is(err, context.DeadlineExceeded) {
		_ = r.server.Close()
	}
}
