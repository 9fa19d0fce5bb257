// Package vectors runs the contract's published vectors in Go tests.
package vectors

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/libpraxo/libpraxo/internal/testenv"
)

// Run gives check each vector whose id begins with prefix, which is a group or a group, a dot and more.
// It fails on a key of input or expect that the types lack, and when there is no such vector.
func Run[Input, Expect any](t *testing.T, prefix string, check func(t *testing.T, input Input, expect Expect)) {
	t.Helper()
	group, _, _ := strings.Cut(prefix, ".")
	text, err := os.ReadFile(testenv.Shared(t, "contract/vectors/"+group+".json"))
	if err != nil {
		t.Fatal(err)
	}
	var file struct {
		Vectors []struct {
			ID            string
			Input, Expect json.RawMessage
		}
	}
	if err := json.Unmarshal(text, &file); err != nil {
		t.Fatal(err)
	}
	found := false
	for _, vector := range file.Vectors {
		if strings.HasPrefix(vector.ID, prefix) {
			found = true
			t.Run(vector.ID, func(t *testing.T) { check(t, decode[Input](t, vector.Input), decode[Expect](t, vector.Expect)) })
		}
	}
	if !found {
		t.Fatalf("no vector begins with %q", prefix)
	}
}

func decode[T any](t *testing.T, raw []byte) (value T) {
	t.Helper()
	decoder := json.NewDecoder(strings.NewReader(string(raw)))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&value); err != nil {
		t.Fatal(err)
	}
	return value
}
