package provider

import (
	"net/url"
	"strings"
)

// OnVertex reports whether the server is Google's Vertex AI, or a gateway that is said to be like it.
func (c *Config) OnVertex() bool {
	if c.Quirks.Like != "" {
		return c.Quirks.Like == "vertex"
	}
	base, err := url.Parse(c.BaseURL)
	return err == nil && vendorAt(base).name == "vertex"
}

// AtPublisher completes an address on Vertex up to the publisher of its models, unless it goes that far.
func AtPublisher(address *url.URL, version, publisher string) {
	if !strings.Contains(address.Path, "/v1") {
		before, project, _ := strings.Cut(address.Path, "/projects/")
		if address.Path = before + "/" + version; project != "" {
			address.Path += "/projects/" + project
		}
	}
	if !strings.Contains(address.Path, "/publishers/") {
		address.Path += "/publishers/" + publisher
	}
}

// AtMethod completes an address with a collection, such as /models/, and a model's method. The name stays one segment,
// whatever it holds.
func AtMethod(address *url.URL, collection, model, method string) {
	address.RawPath = address.EscapedPath() + collection + url.PathEscape(model) + ":" + method
	address.Path += collection + model + ":" + method
}
