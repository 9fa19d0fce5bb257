// Package plugin validates plugin manifests of version 1. Nothing is ever executed.
package plugin

import (
	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/core/wire"
)

// Trust profiles. Signed needs a signature and an SBOM to be named; neither is verified.
const (
	Unsigned = "unsigned"
	Signed   = "signed"
)

// Manifest describes a plugin.
type Manifest struct {
	SchemaVersion int64       `json:"schemaVersion"`
	ID            string      `json:"id"`
	Version       string      `json:"version"`
	Kind          string      `json:"kind"`
	Protocol      string      `json:"protocol"`
	Entrypoint    Entrypoint  `json:"entrypoint"`
	Isolation     string      `json:"isolation"`
	Capabilities  []string    `json:"capabilities"`
	Permissions   Permissions `json:"permissions"`
	Limits        Limits      `json:"limits"`
	Health        Health      `json:"health"`
	Signature     *Signature  `json:"signature,omitempty"`
	SBOM          string      `json:"sbom,omitempty"`
}

// Entrypoint says how a plugin would be started.
type Entrypoint struct {
	Type    string   `json:"type"`
	Command string   `json:"command,omitempty"`
	Module  string   `json:"module,omitempty"`
	Image   string   `json:"image,omitempty"`
	Args    []string `json:"args,omitempty"`
	Dir     string   `json:"dir,omitempty"`
}

// Permissions is what a plugin asks to reach.
type Permissions struct {
	Filesystem []FileAccess `json:"filesystem,omitempty"`
	Network    []Endpoint   `json:"network,omitempty"`
	Env        []string     `json:"env,omitempty"`
}

// FileAccess is a path with read, write or readwrite.
type FileAccess struct {
	Path string `json:"path"`
	Mode string `json:"mode"`
}

// Endpoint is a host and a port.
type Endpoint struct {
	Host string `json:"host"`
	Port int64  `json:"port"`
}

// Limits bounds a plugin's resources.
type Limits struct {
	MemoryMB    int64 `json:"memoryMB,omitempty"`
	CPUMillis   int64 `json:"cpuMillis,omitempty"`
	TimeoutMs   int64 `json:"timeoutMs,omitempty"`
	MaxInflight int64 `json:"maxInflight,omitempty"`
}

// Health says how a plugin would be probed.
type Health struct {
	Method     string `json:"method,omitempty"`
	IntervalMs int64  `json:"intervalMs,omitempty"`
}

// Signature names the key that signed a plugin.
type Signature struct {
	Algorithm string `json:"algorithm"`
	KeyID     string `json:"keyId"`
}

// Parse reads a manifest and validates it under a trust profile, where "" is Unsigned. Any fault in the
// manifest is PLUGIN_INVALID_MANIFEST and names the field; an unknown profile is INVALID_ARGUMENT.
func Parse(text, trust string) (*Manifest, error) {
	if trust != "" && trust != Unsigned && trust != Signed {
		return nil, fault.New(fault.InvalidArgument, "trust profile %.40q is not signed or unsigned", trust)
	}
	text, err := jsontext.Limits{}.Canonical(text)
	if err != nil {
		return nil, fault.Wrap(err, fault.InvalidManifest, "manifest")
	}
	var r wire.Reader
	manifest := &Manifest{}
	if text = jsontext.Trim(text); text == "null" {
		r.Fail("manifest must be an object")
	}
	if r.Decode("manifest", text, manifest); r.Err != nil {
		return nil, fault.From(r.Err, fault.InvalidManifest)
	}
	if manifest.Capabilities == nil {
		manifest.Capabilities = []string{} // written as [], not null
	}
	if err := manifest.validate(trust); err != nil {
		return nil, err
	}
	return manifest, nil
}
