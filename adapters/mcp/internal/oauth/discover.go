package oauth

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
)

const maxMetadataBytes = 1 << 20

// authority is what discovery finds: who issues a server's tokens, and what to ask for.
type authority struct {
	*oauthex.AuthServerMeta
	resource string
	scopes   []string
}

// discover finds a server's issuer. earlier are scopes to ask for again, so that gaining one loses no other.
func (c *Client) discover(ctx context.Context, asked challenge, earlier []string) (*authority, error) {
	described, err := c.describeServer(ctx, asked.metadataURL)
	if err != nil {
		return nil, err
	}
	found := &authority{resource: origin(c.Server) + strings.TrimSuffix(c.Server.EscapedPath(), "/"), scopes: asked.scopes}
	if described == nil {
		found.AuthServerMeta, err = c.describeOwnIssuer(ctx)
	} else {
		if found.resource = described.Resource; len(found.scopes) == 0 {
			found.scopes = described.ScopesSupported
		}
		found.AuthServerMeta, err = c.describeIssuer(ctx, described.AuthorizationServers)
	}
	switch {
	case err != nil:
		return nil, err
	case c.Issuer != "" && !sameIssuer(c.Issuer, found.Issuer):
		return nil, fmt.Errorf("it names the issuer %q, but oauth.issuer is %q", found.Issuer, c.Issuer)
	case c.Issuer == "" && c.ClientSecret+c.PrivateKeyFile != "": // or the server could choose who gets the secret
		return nil, fmt.Errorf("it names the issuer %q: if the client is registered there, give that as oauth.issuer", found.Issuer)
	}
	if found.scopes = union(found.scopes, earlier); c.Scopes != nil {
		found.scopes = slices.Clone(c.Scopes)
	}
	return found, nil
}

func sameIssuer(a, b string) bool { return strings.TrimSuffix(a, "/") == strings.TrimSuffix(b, "/") }

// describeServer gives the server's metadata, or nil if it has none. SDK fault: it wants the resource to be the
// server's address to the letter, while many servers name their origin or add a slash.
func (c *Client) describeServer(ctx context.Context, named string) (*oauthex.ProtectedResourceMetadata, error) {
	root, path := origin(c.Server)+"/.well-known/oauth-protected-resource", c.Server.EscapedPath()
	for _, address := range slices.Compact([]string{named, root + path, root + strings.TrimSuffix(path, "/"), root}) {
		if address == "" {
			continue
		}
		var described oauthex.ProtectedResourceMetadata
		if err := c.getJSON(ctx, address, &described); err != nil {
			return nil, fmt.Errorf("its OAuth metadata: %w", err)
		}
		if described.Resource == "" {
			continue
		}
		// A token for another resource would let this server act as the user there.
		resource, err := url.Parse(described.Resource)
		if err != nil || origin(resource) != origin(c.Server) || !strings.HasPrefix(path+"/", strings.TrimSuffix(resource.EscapedPath(), "/")+"/") {
			return nil, fmt.Errorf("its OAuth metadata is that of another server, %q", described.Resource)
		}
		return &described, nil
	}
	return nil, nil
}

func (c *Client) describeIssuer(ctx context.Context, issuers []string) (*oauthex.AuthServerMeta, error) {
	if len(issuers) == 0 {
		return nil, errors.New("its OAuth metadata names no issuer")
	}
	issuer := issuers[max(slices.IndexFunc(issuers, func(named string) bool { return sameIssuer(named, c.Issuer) }), 0)]
	described, err := auth.GetAuthServerMetadata(ctx, issuer, c.web)
	if err != nil || described == nil {
		return nil, fmt.Errorf("its issuer %q: %w", issuer, cmp.Or(err, errors.New("it has no metadata")))
	}
	return described, nil
}

// describeOwnIssuer is for a server of 2025-03-26, whose origin has the issuer's metadata, or else fixed endpoints.
func (c *Client) describeOwnIssuer(ctx context.Context) (*oauthex.AuthServerMeta, error) {
	root := origin(c.Server)
	var described oauthex.AuthServerMeta
	if err := c.getJSON(ctx, root+"/.well-known/oauth-authorization-server", &described); err != nil {
		return nil, fmt.Errorf("its OAuth metadata: %w", err)
	}
	issuer, err := url.Parse(described.Issuer)
	switch {
	case described.Issuer == "":
		return &oauthex.AuthServerMeta{
			Issuer: root, AuthorizationEndpoint: root + "/authorize", TokenEndpoint: root + "/token", RegistrationEndpoint: root + "/register",
			CodeChallengeMethodsSupported: []string{"S256"},
		}, nil
	case err == nil && origin(issuer) == root:
		return &described, nil
	}
	return c.describeIssuer(ctx, []string{described.Issuer}) // only an issuer may say where its endpoints are
}

// getJSON leaves value alone if the address has no document, as where a site answers every path with a page.
func (c *Client) getJSON(ctx context.Context, address string, value any) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return withoutURL(err)
	}
	response, err := c.web.Do(request)
	if err != nil {
		return withoutURL(err)
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode >= 500 || response.StatusCode == http.StatusTooManyRequests {
		return fmt.Errorf("HTTP %s", response.Status)
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, maxMetadataBytes+1))
	switch {
	case err != nil || response.StatusCode != http.StatusOK:
		return err
	case len(body) > maxMetadataBytes:
		return fmt.Errorf("it is larger than the limit of %d bytes", maxMetadataBytes)
	case !json.Valid(body):
		return nil
	}
	return json.Unmarshal(body, value)
}

// withoutURL drops the address from an error, since its path may be a key.
func withoutURL(err error) error {
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return failed.Err
	}
	return err
}
