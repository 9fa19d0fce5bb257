package plugin_test

import (
	"cmp"
	"encoding/json"
	"strings"
	"testing"

	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/core/plugin"
	"github.com/libpraxo/libpraxo/internal/testenv/vectors"
)

const full = `{"schemaVersion":1,"id":"com.example.my-echo","version":"1.0.0-rc.1+b7","kind":"sandbox.provider.v1","protocol":"jsonrpc-2",
"entrypoint":{"type":"container","image":"echo","args":["-v"],"dir":"/"},"isolation":"container","capabilities":["a","b"],
"permissions":{"filesystem":[{"path":"/data/..x","mode":"read"}],"network":[{"host":"example.com","port":65535}],"env":["HOME"]},
"limits":{"memoryMB":1,"cpuMillis":2,"timeoutMs":3,"maxInflight":4},"health":{"method":"ping","intervalMs":5},
"signature":{"algorithm":"ed25519","keyId":"k"},"sbom":"sbom.json"}`

func TestVectors(t *testing.T) {
	type shape struct {
		Manifest      json.RawMessage
		Raw, ID, Kind string
		Valid         bool
	}
	vectors.Run(t, "plugin", func(t *testing.T, input, expect shape) {
		got, err := plugin.Parse(cmp.Or(input.Raw, string(input.Manifest)), "")
		if (err == nil) != expect.Valid || err == nil && (got.ID != expect.ID || got.Kind != cmp.Or(expect.Kind, got.Kind)) {
			t.Errorf("got %+v, %v", got, err)
		}
	})
}

func TestEveryFieldIsRead(t *testing.T) {
	manifest, err := plugin.Parse(full, plugin.Signed)
	if err != nil {
		t.Fatal(err)
	}
	text, _ := json.Marshal(manifest)
	if same, _ := jsontext.Equal(string(text), full); !same {
		t.Errorf("got %s", text)
	}
}

func TestEachRuleNamesItsField(t *testing.T) {
	for _, c := range [][3]string{
		{`"schemaVersion":1`, `"schemaVersion":2`, "schemaVersion"}, {`"schemaVersion":1`, `"schemaVersion":"1"`, "schemaVersion"},
		{`"id"`, `"ID"`, `"ID"`}, {`com.example.my-echo`, `echo`, ".id"}, {`com.example`, `Com.example`, ".id"}, {`com.example`, `com..example`, ".id"},
		{`1.0.0-rc.1+b7`, `1.0`, "version"}, {`1.0.0-rc.1+b7`, `v1.0.0`, "version"}, {`1.0.0-rc.1+b7`, `01.0.0`, "version"}, {`1.0.0-rc.1+b7`, ``, "version"},
		{`sandbox.`, `other.`, "kind"}, {`.provider.v1`, ``, "kind"}, {`jsonrpc-2`, `grpc`, "protocol"},
		{`"image"`, `"module"`, "image"}, {`"type":"container"`, `"type":"wasm"`, "module"}, {`"type":"container"`, `"type":"vm"`, "entrypoint.type"},
		{`"dir"`, `"cwd"`, `"cwd"`}, {`["-v"]`, `[null]`, "args[0]"}, {`["-v"]`, `"-v"`, "args"}, {`"isolation":"container"`, `"isolation":"wasm"`, "isolation"},
		{`"b"]`, `"a"]`, "capabilities[1]"}, {`"b"]`, `""]`, "capabilities[1]"},
		{`/..x`, `/../x`, "path"}, {`/..x`, `\\..`, "path"}, {`"read"`, `"run"`, "mode"},
		{`65535`, `65536`, "port"}, {`65535`, `0`, "port"}, {`65535`, `1.5`, "port"}, {`"example.com"`, `""`, "host"}, {`HOME`, `A=B`, "env[0]"},
		{`MB":1`, `MB":-1`, "memoryMB"}, {`:2,`, `:-2,`, "cpuMillis"}, {`:3,`, `:-3,`, "timeoutMs"}, {`:4}`, `:-4}`, "maxInflight"},
		{`:5}`, `:-5}`, "intervalMs"}, {`"ping"`, `""`, "method"}, {`"k"`, `""`, "signature"},
		{`sbom.json`, `/sbom.json`, "sbom"}, {`sbom.json`, `C:sbom.json`, "sbom"}, {`sbom.json`, `../sbom.json`, "sbom"}, {full, `null`, "object"},
	} {
		_, err := plugin.Parse(strings.Replace(full, c[0], c[1], 1), plugin.Unsigned)
		if fault.Code(err) != fault.InvalidManifest || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%s: got %v", c[1], err)
		}
	}
}

func TestTrustProfiles(t *testing.T) {
	for _, left := range []string{`,"sbom":"sbom.json"`, `"signature":{"algorithm":"ed25519","keyId":"k"},`} {
		for trust, code := range map[string]string{plugin.Unsigned: "", plugin.Signed: fault.InvalidManifest, "any": fault.InvalidArgument} {
			if _, err := plugin.Parse(strings.Replace(full, left, "", 1), trust); fault.Code(err) != code {
				t.Errorf("%s without %s: got %v", trust, left, err)
			}
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(full)
	f.Fuzz(func(t *testing.T, text string) {
		manifest, err := plugin.Parse(text, "")
		if err == nil {
			again, _ := json.Marshal(manifest)
			_, err = plugin.Parse(string(again), "")
		} else if fault.Code(err) == fault.InvalidManifest {
			return
		}
		if err != nil {
			t.Fatal(err)
		}
	})
}
