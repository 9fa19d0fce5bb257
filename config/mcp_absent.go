//go:build praxo_no_mcp

package config

import (
	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/jsontext"
)

func (b *builder) addServers() error {
	for _, server := range jsontext.Members(string(b.doc.MCPServers)) {
		if member(server, "disabled") != "true" {
			return fault.New(fault.Unavailable, "mcpServers: this build leaves out MCP (praxo_no_mcp)")
		}
	}
	return nil
}
