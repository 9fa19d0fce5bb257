// Command praxo-bridge offers the contract's operations to shell-like Cores: one JSON object in on stdin, and one
// out on stdout. It exits with 0, with 1 for a contract error, or with 2 for wrong usage.
package main

import (
	"fmt"
	"io"
	"maps"
	"os"
	"strings"

	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/core/wire"
)

// The bridge's own error codes.
const (
	codeUsage = "BRIDGE_USAGE"
	codeIO    = "BRIDGE_IO"
	codeJSON  = "BRIDGE_JSON"
)

const usage = `usage: praxo-bridge COMMAND <request.json

  version               {}                         {"sdkVersion", "specVersion"}
  toolcall parse        {"content"}                {"call": {"name", "input"} or null}
  toolcall strip        {"content"}                {"text"}
  jsonschema validate   {"schema", "data"}         {"valid", "errorPaths"}
  plugin validate       {"raw"} or {"manifest"}    {"valid", "id", "kind"} or {"valid", "error"}
`

func main() { os.Exit(run(strings.Join(os.Args[1:], " "))) }

func run(name string) (status int) {
	if name == "-h" || name == "--help" {
		fmt.Print(usage)
		return 0
	}
	answer, err := perform(name)
	if failure := fault.From(err, fault.Internal); failure != nil {
		fmt.Fprintf(os.Stderr, "praxo-bridge: %s: %q\n", failure.Code, failure.Message)
		if status = 1; failure.Code == codeUsage {
			status = 2
			fmt.Fprint(os.Stderr, usage)
		}
		answer = wire.Open(nil).Raw("error", wire.Open(nil).String("code", failure.Code).String("message", failure.Message).JSON())
	}
	if _, err := os.Stdout.Write(append(answer.Close(), '\n')); err != nil {
		fmt.Fprintf(os.Stderr, "praxo-bridge: %s: %v\n", codeIO, err)
		return 1
	}
	return status
}

func perform(name string) (answer wire.Object, err error) {
	defer fault.Recover(&err)
	if name == "version" { // it needs no input, and so never waits for one
		return wire.Open(nil).String("sdkVersion", wire.Version).String("specVersion", wire.SpecVersion), nil
	}
	command := commands[name]
	if command == nil {
		return nil, fault.New(codeUsage, "there is no command %.80q", name)
	}
	given, err := readRequest(os.Stdin)
	if err != nil {
		return nil, err
	}
	return command(given)
}

// request holds the raw values of the object on stdin.
type request map[string]string

func readRequest(in io.Reader) (request, error) {
	data, err := io.ReadAll(io.LimitReader(in, int64(jsontext.Limits{}.MaxBytes())+1))
	if err != nil {
		return nil, fault.Wrap(err, codeIO, "stdin")
	}
	text := string(data)
	if err := jsontext.Check(text); err != nil {
		return nil, fault.Wrap(err, codeJSON, "stdin")
	}
	if jsontext.Trim(text)[0] != '{' {
		return nil, fault.New(codeJSON, "stdin must hold a JSON object")
	}
	return maps.Collect(jsontext.Members(text)), nil
}

// value gives a member that the command needs.
func (r request) value(key string) (string, error) {
	if r[key] == "" {
		return "", fault.New(codeJSON, "the request needs %q", key)
	}
	return r[key], nil
}

// text is value for a string, which it decodes.
func (r request) text(key string) (string, error) {
	value, err := r.value(key)
	if err == nil && value[0] != '"' {
		err = fault.New(codeJSON, "%q must be a string", key)
	}
	return jsontext.Unquote(value), err
}
