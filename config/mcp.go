//go:build !praxo_no_mcp

package config

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/libpraxo/libpraxo/adapters/mcp"
	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/jsontext"
)

func (b *builder) addServers() error {
	if b.doc.MCPServers == "" {
		return nil
	}
	var servers map[string]mcp.Server
	if err := decode(string(b.doc.MCPServers), &servers); err != nil || len(servers) == 0 {
		return err
	}
	client, err := mcp.New(servers, b.env, b.config.JSON)
	if err != nil {
		return err
	}
	b.config.Sources = []core.ToolSource{client}
	b.onClose(client.Close)
	return nil
}

// Login has a person authorize the use of one of a config's MCP servers, and gives the path of the token file. visit
// gets the address to open in a browser, and must not wait for the login. A subagent's server is also SUBAGENT/NAME.
func Login(ctx context.Context, text string, env map[string]string, name string, visit func(address string)) (tokenFile string, err error) {
	if text, err = validConfig(text); err != nil {
		return "", err
	}
	servers := map[string]string{}
	findServers(text, "", servers)
	paths := slices.Sorted(maps.Keys(servers))
	found := slices.DeleteFunc(slices.Clone(paths), func(path string) bool {
		return path != name && (servers[name] != "" || !strings.HasSuffix(path, "/"+name))
	})
	if len(found) != 1 {
		return "", fault.New(fault.InvalidArgument, "%q does not name one of the config's MCP servers, which are %q", name, paths)
	}
	var server mcp.Server
	if err := decode(servers[found[0]], &server); err != nil {
		return "", err
	}
	return mcp.Login(ctx, name, server, env, visit)
}

func findServers(config, path string, servers map[string]string) {
	for name, server := range jsontext.Members(member(config, "mcpServers")) {
		servers[path+name] = server
	}
	for name, subagent := range jsontext.Members(member(config, "subagents")) {
		findServers(subagent, path+name+"/", servers)
	}
}
