package oauth

import (
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"strings"

	"github.com/libpraxo/libpraxo/core/wire"
)

const maxRedirects = 5

// IsLoopback reports whether an address is on this machine.
func IsLoopback(address *url.URL) bool {
	ip, err := netip.ParseAddr(address.Hostname())
	return strings.EqualFold(address.Hostname(), "localhost") || err == nil && ip.IsLoopback()
}

// IsSecure reports whether nobody on the network can read what is sent to an address.
func IsSecure(address *url.URL) bool {
	return address.Host != "" && (address.Scheme == "https" || address.Scheme == "http" && IsLoopback(address))
}

// checkAddress refuses an address that a server has named, if that would expose a secret or lead a remote server's
// client into its own network.
func checkAddress(address, server *url.URL) error {
	ip, err := netip.ParseAddr(address.Hostname())
	local := IsLoopback(address) || err == nil && (ip.IsPrivate() || !ip.IsGlobalUnicast())
	switch {
	case !IsSecure(address):
		return fmt.Errorf("%s is not an https address", origin(address))
	case local && !IsLoopback(server) && address.Hostname() != server.Hostname():
		return fmt.Errorf("%s is a local address, and the server is not there", origin(address))
	}
	return nil
}

func origin(address *url.URL) string {
	host := strings.TrimSuffix(strings.ToLower(address.Host), map[string]string{"http": ":80", "https": ":443"}[address.Scheme])
	return address.Scheme + "://" + host
}

// guard checks every address of discovery, registration and tokens, those of redirects too.
type guard struct {
	server *url.URL
	next   http.RoundTripper
}

func (g guard) RoundTrip(request *http.Request) (*http.Response, error) {
	if err := checkAddress(request.URL, g.server); err != nil {
		return nil, err
	}
	request = request.Clone(request.Context())
	request.Header.Set("User-Agent", "libpraxo/"+wire.Version)
	request.Header.Set("Accept", "application/json")
	return g.next.RoundTrip(request)
}

func newWebClient(config Config) *http.Client {
	return &http.Client{Transport: guard{config.Server, config.HTTP}, Timeout: renewalTime, CheckRedirect: followMetadata}
}

// followMetadata follows no redirect of a POST, whose body holds secrets.
func followMetadata(_ *http.Request, via []*http.Request) error {
	if via[0].Method != http.MethodGet || len(via) > maxRedirects {
		return errors.New("this redirect is not followed")
	}
	return nil
}
