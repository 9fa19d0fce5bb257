package mcp_test

import (
	"context"
	"encoding/json"
	"net/http"
	"testing"

	"github.com/libpraxo/libpraxo/adapters/mcp"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// officialServer is the SDK's, which checks a newer request's headers against its body.
func officialServer() *sdk.Server {
	server := sdk.NewServer(&sdk.Implementation{Name: "official", Version: "1"}, &sdk.ServerOptions{PageSize: 1})
	add := func(name string, work func(*sdk.CallToolRequest) string) {
		schema := json.RawMessage(`{"type":"object","properties":{"region":{"type":"string","x-mcp-header":"Region"}}}`)
		server.AddTool(&sdk.Tool{Name: name, InputSchema: schema}, func(_ context.Context, r *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
			return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: work(r)}}}, nil
		})
	}
	echo := func(r *sdk.CallToolRequest) string { return string(r.Params.Arguments) }
	add("echo", echo)
	add("header", func(r *sdk.CallToolRequest) string { return r.Extra.Header.Get("Mcp-Param-Region") })
	add("grow", func(*sdk.CallToolRequest) string {
		add("grown", echo)
		return "ok"
	})
	return server
}

func serveOfficialStdio([]string) error {
	return officialServer().Run(context.Background(), &sdk.StdioTransport{})
}

func (s setup) startOfficial(t *testing.T) mcp.Server {
	server := program("official")
	if s.http {
		one := officialServer()
		handler := sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return one }, &sdk.StreamableHTTPOptions{Stateless: s.newer})
		server = mcp.Server{URL: serve(t, handler)}
	}
	server.Protocol = map[bool]string{false: "2025-11-25", true: "2026-07-28"}[s.newer]
	return server
}

func TestOfficialServer(t *testing.T) {
	each(t, everySetup, func(t *testing.T, s setup) {
		h := connect(t, s.startOfficial(t))
		equal(t, "tools", len(h.tools()), 3)
		equal(t, "result", h.text("echo", `{"n":9007199254740993}`), `{"n":9007199254740993}`)
		h.call("grow", "{}")
		eventually(t, "the new tool is listed", func() bool { return h.has("grown") })
	})
}

// mcp-http-new
func TestHeadersFromArguments(t *testing.T) {
	h := connect(t, newerHTTP.startOfficial(t))
	for arguments, want := range map[string]string{
		`{"region":"eu-west"}`:   "eu-west",
		`{"region":"é\r\nX: 1"}`: "=?base64?w6kNClg6IDE=?=",
		`{}`:                     "",
	} {
		equal(t, arguments, h.text("header", arguments), want)
	}
}
