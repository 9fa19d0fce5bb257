package mcp_test

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestToolsThatNeedApproval(t *testing.T) {
	for keys, want := range map[string]string{
		`"autoApprove":null`:                             "",
		`"autoApprove":true`:                             "",
		`"autoApprove":"*"`:                              "",
		`"alwaysAllow":["*"]`:                            "",
		`"autoApprove":[]`:                               "read list wipe",
		`"alwaysAllow":false`:                            "read list wipe",
		`"autoApprove":["read"]`:                         "list wipe",
		`"autoApprove":["read"],"alwaysAllow":["list"]`:  "wipe",
		`"autoApprove":["read","s_wipe"],"prefix":"s_"`:  "s_list s_wipe",
		`"autoApprove":["read"],"tools":["read","list"]`: "list",

		`"autoApprove":[],"prefix":"s_","disabledTools":["s_wipe","li*"]`: "s_read",
	} {
		server, _ := newerHTTP.start(t, script{Pages: map[string]string{"first": "{" + toolList("read", "list", "wipe") + "}"}})
		equal(t, "error", json.Unmarshal([]byte("{"+keys+"}"), &server), nil)
		h := connect(t, server)
		var asked []string
		for _, tool := range h.tools() {
			if tool.RequiresApproval {
				asked = append(asked, tool.Name)
			}
		}
		equal(t, keys, strings.Join(asked, " "), want)
		equal(t, keys+" warns", h.warnings != nil, strings.Contains(keys, `"read","s_wipe"`))
	}
	for _, value := range []string{`"read"`, `{"read":true}`, `[1]`} {
		_, err := parse(t, `{"command":"x","alwaysAllow":`+value+"}")
		contains(t, err.Error(), "alwaysAllow must be a list")
	}
}
