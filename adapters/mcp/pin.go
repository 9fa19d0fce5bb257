package mcp

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"strings"
)

const pinPrefix = "sha256:"

// Pins gives, by server, the value for its pin key, as of the last call of Tools.
func (c *Client) Pins() map[string]string {
	pins := map[string]string{}
	if known := c.latest.Load(); known != nil {
		for i, listing := range known.listings {
			if listing != &noListing {
				pins[c.servers[i].name] = listing.pin()
			}
		}
	}
	return pins
}

// pin hashes what the server says of the tools that are offered. The order of tools and of keys does not count, since
// many servers' varies. Configs hold the result, so the form must never change.
func (l *listing) pin() string {
	tools, instructions := map[string]any{}, ""
	for _, tool := range l.tools {
		t := tool.Invoker.(*invoker)
		tools[t.name], instructions = []any{t.Description, decoded(string(t.Parameters)), decoded(t.outputSchema)}, t.instructions
	}
	hash := sha256.New()
	_ = json.NewEncoder(hash).Encode([]any{instructions, tools}) // it sorts keys, and takes all that was decoded
	return pinPrefix + hex.EncodeToString(hash.Sum(nil))
}

// decoded gives the value of checked JSON with its numbers as they were written, and nil for "".
func decoded(text string) (value any) {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	if err := decoder.Decode(&value); err != nil && text != "" {
		return text // it is nested more deeply than the decoder goes
	}
	return value
}

func isPin(text string) bool {
	digits, ok := strings.CutPrefix(text, pinPrefix)
	sum, err := hex.DecodeString(digits)
	return ok && err == nil && len(sum) == sha256.Size
}

// pinError refuses a server whose tools have another hash than its pin.
type pinError struct{ found string }

func (e *pinError) Error() string {
	return fmt.Sprintf("its tools differ from its pin; if you trust the change, the new pin is %q", e.found)
}

func (s *server) checkPin(l *listing) error {
	if s.Pin == "" {
		return nil
	}
	if found := l.pin(); !strings.EqualFold(found, s.Pin) {
		return &pinError{found}
	}
	return nil
}
