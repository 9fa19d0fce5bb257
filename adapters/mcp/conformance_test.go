package mcp_test

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/libpraxo/libpraxo/adapters/mcp"
	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/internal/testenv"
	"github.com/tidwall/gjson"
)

// TestConformance runs every client scenario of the protocol's own suite.
func TestConformance(t *testing.T) {
	node, _ := npmProgram(t, "conformance")
	if exec.Command(node, "-e", "process.exit(parseInt(process.versions.node) < 22 ? 1 : 0)").Run() != nil {
		testenv.Skip(t, "needs Node 22 or later")
	}
	listed := string(must(nodeOnLoopback(t, "conformance", "list", "--client").Output()))
	contains(t, listed, "- tools_call ", "- auth/metadata-default ")
	for line := range strings.Lines(listed) {
		words := strings.Fields(line)
		if len(words) < 2 || words[0] != "-" {
			continue
		}
		t.Run(words[1], func(t *testing.T) {
			if strings.HasPrefix(words[1], "auth/") { // one of the others measures a wait
				t.Parallel()
			}
			client := quote(must(os.Executable())) + " conformance"
			output, err := nodeOnLoopback(t, "conformance", "client", "--command", client, "--scenario", words[1]).CombinedOutput()
			if err != nil {
				t.Fatalf("%v: %s", err, output)
			}
			contains(t, string(output), " 0 failed, 0 warnings", "OVERALL: PASSED")
			lacks(t, string(output), "Passed: 0/")
		})
	}
}

// conformanceClient is a user of the server whose address the suite gives it, who does what the errors say.
func conformanceClient(args []string) (err error) {
	server := mcp.Server{URL: args[0], Elicitation: "defaults"}
	if scenario := os.Getenv("MCP_CONFORMANCE_SCENARIO"); strings.HasPrefix(scenario, "auth/") {
		server.OAuth = conformanceOAuth(scenario, gjson.Parse(os.Getenv("MCP_CONFORMANCE_CONTEXT")))
	}
	for range 3 {
		if err = callEachTool(server); fault.Code(err) == fault.MCPLogin {
			_, err = mcp.Login(context.Background(), "srv", server, nil, browse)
		} else if err == nil {
			return nil
		}
		if err != nil {
			issuer := regexp.MustCompile(`"([^"]*)": if the client is registered there`).FindStringSubmatch(err.Error())
			if issuer == nil {
				return err
			}
			server.OAuth.Issuer = issuer[1]
		}
	}
	return callEachTool(server)
}

// conformanceOAuth gives the settings for what a scenario hands out. Its files are in the test's own folder.
func conformanceOAuth(scenario string, given gjson.Result) *mcp.OAuth {
	save := func(key string) string {
		if err := os.WriteFile(key, []byte(given.Get(key).Str), 0o600); err != nil {
			panic(err)
		}
		return key
	}
	oauth := &mcp.OAuth{TokenDir: "tokens", ClientID: given.Get("client_id").Str, ClientSecret: given.Get("client_secret").Str}
	if given.Get("private_key_pem").Exists() {
		oauth.PrivateKeyFile = save("private_key_pem")
	}
	switch {
	case scenario == "auth/basic-cimd":
		oauth.ClientID = "https://conformance-test.local/client-metadata.json" // the suite compares it, and fetches nothing
	case strings.HasPrefix(scenario, "auth/client-credentials"):
		oauth.Grant = "client_credentials"
	case given.Get("idp_id_token").Exists():
		oauth.Grant, oauth.IdentityProvider = "token_exchange", &mcp.IdentityProvider{
			TokenURL: given.Get("idp_token_endpoint").Str, ClientID: given.Get("idp_client_id").Str, IDTokenFile: save("idp_id_token"),
		}
	}
	return oauth
}

// browse is a browser whose user agrees at once.
func browse(address string) { _ = must(http.Get(address)).Body.Close() }

func callEachTool(server mcp.Server) error {
	client, err := mcp.New(map[string]mcp.Server{"srv": server}, nil, jsontext.Limits{})
	if err != nil {
		return err
	}
	defer client.Close()
	tools, err := client.Tools(context.Background(), nil, nil)
	for _, tool := range tools {
		call := &core.Call{Name: tool.Name, Arguments: "{}"}
		if tool.Name == "add_numbers" {
			call.Arguments = `{"a":2,"b":3}`
		}
		if result, err := tool.Invoker.Invoke(context.Background(), call); err != nil || result.IsError {
			return fmt.Errorf("%s gave %s, %w", tool.Name, result.Content, err)
		}
	}
	return err
}
