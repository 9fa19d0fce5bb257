//go:build !praxo_no_mcp

package config

import (
	"github.com/libpraxo/libpraxo/adapters/mcp"
	"github.com/libpraxo/libpraxo/core"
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
