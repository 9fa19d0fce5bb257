//go:build praxo_no_mcp

package config

import (
	"context"

	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/jsontext"
)

func (b *builder) addServers() error {
	for _, server := range jsontext.Members(string(b.doc.MCPServers)) {
		if member(server, "disabled") != "true" {
			return errNoMCP()
		}
	}
	return nil
}

// Login fails, as this build has no MCP.
func Login(context.Context, string, map[string]string, string, func(string)) (string, error) {
	return "", errNoMCP()
}

func errNoMCP() error {
	return fault.New(fault.Unavailable, "mcpServers: this build leaves out MCP (praxo_no_mcp)")
}
