package oauth

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/libpraxo/libpraxo/core/media"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"
)

// How a client proves to the token endpoint who it is.
const (
	authNone  = "none"
	authBasic = "client_secret_basic"
	authPost  = "client_secret_post"
)

// credential is an access token, with all that it takes to get the next.
type credential struct {
	AccessToken  string    `json:"accessToken,omitempty"`
	RefreshToken string    `json:"refreshToken,omitempty"`
	RenewAt      time.Time `json:"renewAt,omitzero"`
	Scopes       []string  `json:"scopes,omitempty"` // to ask for next time
	Endpoint     endpoint  `json:"endpoint"`
}

func (c *credential) due() bool { return !c.RenewAt.IsZero() && time.Now().After(c.RenewAt) }

// endpoint is where a client asks for tokens. It is kept from the login, so no later word of the server's can send a
// refresh token elsewhere.
type endpoint struct {
	URL          string `json:"url"`
	Issuer       string `json:"issuer"`
	Resource     string `json:"resource"`
	ClientID     string `json:"clientId"`
	ClientSecret string `json:"clientSecret,omitempty"` // from a registration; the config's is not copied
	AuthMethod   string `json:"authMethod"`
}

// endpoint gives the issuer's token endpoint for the configured client.
func (c *Client) endpoint(found *authority) endpoint {
	e := endpoint{URL: found.TokenEndpoint, Issuer: found.Issuer, Resource: found.resource, ClientID: c.ClientID, AuthMethod: authBasic}
	if methods := found.TokenEndpointAuthMethodsSupported; slices.Contains(methods, authPost) && !slices.Contains(methods, authBasic) {
		e.AuthMethod = authPost
	}
	return e
}

// refusal is an issuer's answer that it gives no token.
type refusal struct{ *oauth2.RetrieveError }

// Error leaves out the body, which may echo the request.
func (r refusal) Error() string {
	return fmt.Sprintf("its issuer gives no token (HTTP %d%s)", r.Response.StatusCode, reason(r.ErrorCode, r.ErrorDescription))
}

// final reports whether asking again would not help.
func (r refusal) final() bool {
	status := r.Response.StatusCode
	return r.ErrorCode != "" && r.ErrorCode != "temporarily_unavailable" && r.ErrorCode != "server_error" && status < 500 && status != http.StatusTooManyRequests
}

// redeem trades a grant for the tokens that follow those held.
func (c *Client) redeem(ctx context.Context, held credential, grant url.Values) (credential, error) {
	e := held.Endpoint
	// This Config takes any grant, and unlike the other it can name the resource in a refresh. The style is always
	// given, or it would try both, and so spend a refresh token twice.
	request := clientcredentials.Config{
		TokenURL: e.URL, ClientID: e.ClientID, ClientSecret: cmp.Or(e.ClientSecret, c.ClientSecret), EndpointParams: grant, AuthStyle: oauth2.AuthStyleInParams,
	}
	grant.Set("resource", e.Resource)
	if c.PrivateKeyFile != "" {
		assertion, err := c.assertion(e)
		if err != nil {
			return credential{}, fmt.Errorf("oauth.privateKeyFile: %w", err)
		}
		grant.Set("client_assertion_type", "urn:ietf:params:oauth:client-assertion-type:jwt-bearer")
		grant.Set("client_assertion", assertion)
	} else if request.ClientSecret != "" && e.AuthMethod == authBasic {
		request.AuthStyle = oauth2.AuthStyleInHeader
	}
	token, err := request.Token(context.WithValue(ctx, oauth2.HTTPClient, c.web))
	if err != nil {
		return credential{}, tokenError(err)
	}
	c.noteSecrets(token.AccessToken, token.RefreshToken)
	held.AccessToken, held.RefreshToken, held.RenewAt = token.AccessToken, token.RefreshToken, time.Time{}
	if !token.Expiry.IsZero() {
		held.RenewAt = token.Expiry.Add(-min(time.Until(token.Expiry)/10, time.Minute))
	}
	return held, nil
}

func tokenError(err error) error {
	if refused, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		return refusal{refused}
	}
	return fmt.Errorf("asking its issuer for a token: %w", withoutURL(err))
}

// renewService gets a token that needs no person, unless another call has just done so.
func (c *Client) renewService(ctx context.Context, stale string, asked challenge) (credential, error) {
	held, _ := c.load() // from memory
	if held.AccessToken != stale && (!asked.lacksScope || within(asked.scopes, held.Scopes)) {
		return held, nil
	}
	if held.Endpoint.URL == "" || asked.lacksScope {
		found, err := c.discover(ctx, asked, held.Scopes)
		if err != nil {
			return credential{}, err
		}
		held.Endpoint, held.Scopes = c.endpoint(found), found.scopes
	}
	grant := url.Values{}
	if len(held.Scopes) > 0 {
		grant.Set("scope", strings.Join(held.Scopes, " "))
	}
	if c.Grant == GrantExchange {
		assertion, err := c.exchange(ctx, held)
		if err != nil {
			return credential{}, fmt.Errorf("oauth.identityProvider: %w", err)
		}
		grant.Set("grant_type", "urn:ietf:params:oauth:grant-type:jwt-bearer")
		grant.Set("assertion", assertion)
	}
	fresh, err := c.redeem(ctx, held, grant)
	c.mu.Lock()
	defer c.mu.Unlock()
	if err != nil {
		c.service.Endpoint = endpoint{} // it may have moved
		return credential{}, err
	}
	c.service = fresh
	return fresh, nil
}

// exchange asks the identity provider for a grant. The file is read each time, since ID tokens are short-lived.
func (c *Client) exchange(ctx context.Context, held credential) (string, error) {
	content, err := os.ReadFile(c.Provider.IDTokenFile)
	if err != nil {
		return "", err
	}
	idToken, err := media.DecodeText(string(content))
	if err != nil {
		return "", fmt.Errorf("idTokenFile: %w", err)
	}
	idToken = strings.TrimSpace(idToken)
	client := &oauthex.ClientCredentials{ClientID: c.Provider.ClientID}
	if c.Provider.ClientSecret != "" {
		client.ClientSecretAuth = &oauthex.ClientSecretAuth{ClientSecret: c.Provider.ClientSecret}
	}
	c.noteSecrets(idToken)
	// The config names this address, not the server, so it needs no guard.
	token, err := oauthex.ExchangeToken(ctx, c.Provider.TokenURL, &oauthex.TokenExchangeRequest{
		RequestedTokenType: oauthex.TokenTypeIDJAG, Audience: held.Endpoint.Issuer, Resource: held.Endpoint.Resource, Scope: held.Scopes,
		SubjectToken: idToken, SubjectTokenType: oauthex.TokenTypeIDToken,
	}, client, &http.Client{Transport: c.HTTP, CheckRedirect: followMetadata})
	if err != nil {
		return "", tokenError(err)
	}
	c.noteSecrets(token.AccessToken)
	return token.AccessToken, nil
}
