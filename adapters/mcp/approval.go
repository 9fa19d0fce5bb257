package mcp

import (
	"encoding/json"
	"fmt"

	"github.com/libpraxo/libpraxo/core/wire"
)

// addApproved reads autoApprove or alwaysAllow. They add up, since editors that share a file each write their own.
func (s *settings) addApproved(key string, value wire.JSON) error {
	var list []string
	switch value {
	case "", "null":
		return nil
	case "false":
	case "true", `"*"`:
		list = []string{"*"}
	default:
		if json.Unmarshal([]byte(value), &list) != nil {
			return fmt.Errorf(`%s must be a list of tools' names, true, false or "*"`, key)
		}
	}
	s.asks, s.approved = true, append(s.approved, list...)
	return nil
}

// needsApproval reports whether the entry wants a person asked about the tool that the server calls name.
func (s *settings) needsApproval(name string) bool { return s.asks && !names(s.approved, name) }
