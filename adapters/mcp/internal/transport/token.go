package transport

import (
	"context"
	"fmt"
	"net/http"
)

// send makes a request with the server's token, if it has any, and once more with a new one if that is refused.
func (t *roundTripper) send(request *http.Request) (*http.Response, error) {
	if t.OAuth == nil {
		return t.sendOnce(request, "")
	}
	ctx := request.Context()
	token, err := t.OAuth.Token(ctx)
	for again := false; err == nil; again = true {
		var response *http.Response
		if response, err = t.sendOnce(request, token); err != nil || !t.OAuth.Refuses(response) {
			return response, err
		}
		// No token is spent on a stream that the server keeps refusing, or on a goodbye.
		if request.Method == http.MethodDelete || request.Method == http.MethodGet && (again || response.StatusCode == http.StatusForbidden) {
			return response, nil
		}
		_ = response.Body.Close() // its header says it all
		if token, err = t.OAuth.Renew(ctx, token, response, again); err == nil && request.GetBody != nil {
			request = request.Clone(ctx)
			request.Body, err = request.GetBody()
		}
	}
	return nil, err
}

// Challenge gives the server's response to a request with no token, whose header may say how to log in.
func (d *Dialer) Challenge(ctx context.Context) (*http.Response, error) {
	request, err := newPost(ctx, d.URL, methodList)
	if err != nil {
		return nil, err
	}
	response, err := (&roundTripper{d, ctx}).sendOnce(request, "")
	if err != nil {
		return nil, err
	}
	_ = response.Body.Close() // its header says it all
	if status := response.StatusCode; status == http.StatusNotFound || status >= 300 && status < 400 {
		return nil, fmt.Errorf("HTTP %d %s: its url is not that of an MCP server", status, http.StatusText(status))
	}
	return response, nil
}
