package plugin

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/mod/semver"

	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/paths"
)

var (
	reverseDNS = sync.OnceValue(func() *regexp.Regexp {
		const label = `[a-z0-9]([a-z0-9-]*[a-z0-9])?`
		return regexp.MustCompile(`^` + label + `(\.` + label + `)+$`)
	})
	variableName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`) })

	roles = []string{"tool", "model", "policy", "memory", "sandbox"}
)

// validation keeps the first rule that was broken.
type validation struct{ err error }

func (v *validation) require(holds bool, field, rule string) {
	if !holds && v.err == nil {
		v.err = fault.New(fault.InvalidManifest, "manifest.%s %s", field, rule)
	}
}

func (m *Manifest) validate(trust string) error {
	var v validation
	v.require(m.SchemaVersion == 1, "schemaVersion", "must be 1")
	v.require(reverseDNS().MatchString(m.ID), "id", "must be lower-case reverse DNS, such as com.example.echo")
	v.require(isSemVer(m.Version), "version", "must be SemVer, such as 1.0.0")
	role, versioned := strings.CutSuffix(m.Kind, ".provider.v1")
	v.require(versioned && slices.Contains(roles, role), "kind", "must be one of "+strings.Join(roles, ", ")+", followed by .provider.v1")
	v.require(m.Protocol == "jsonrpc-2", "protocol", "must be jsonrpc-2")
	e := m.Entrypoint
	v.require(e.Type == "process" || e.Type == "wasm" || e.Type == "container", "entrypoint.type", "must be process, wasm or container")
	v.require(e.Type != "process" || e.Command != "", "entrypoint.command", "is needed for a process")
	v.require(e.Type != "wasm" || e.Module != "", "entrypoint.module", "is needed for wasm")
	v.require(e.Type != "container" || e.Image != "", "entrypoint.image", "is needed for a container")
	v.require(m.Isolation == e.Type, "isolation", "must equal the entrypoint's type")

	seen := make(map[string]bool, len(m.Capabilities))
	for i, capability := range m.Capabilities {
		v.require(capability != "" && !seen[capability], item("capabilities", i), "must be neither empty nor repeated")
		seen[capability] = true
	}
	m.Permissions.validate(&v)

	const notNegative = "must not be negative"
	v.require(m.Limits.MemoryMB >= 0, "limits.memoryMB", notNegative)
	v.require(m.Limits.CPUMillis >= 0, "limits.cpuMillis", notNegative)
	v.require(m.Limits.TimeoutMs >= 0, "limits.timeoutMs", notNegative)
	v.require(m.Limits.MaxInflight >= 0, "limits.maxInflight", notNegative)
	v.require(m.Health.IntervalMs >= 0, "health.intervalMs", notNegative)
	v.require(m.Health.IntervalMs == 0 || m.Health.Method != "", "health.method", "is needed with an interval")

	v.require(m.Signature == nil || m.Signature.Algorithm != "" && m.Signature.KeyID != "", "signature", "needs an algorithm and a keyId")
	v.require(!paths.IsAbsText(m.SBOM) && !climbs(m.SBOM), "sbom", "must be a relative path without ..")
	v.require(trust != Signed || m.Signature != nil, "signature", "is needed by the trust profile signed")
	v.require(trust != Signed || m.SBOM != "", "sbom", "is needed by the trust profile signed")
	return v.err
}

func (p *Permissions) validate(v *validation) {
	for i, file := range p.Filesystem {
		at := item("permissions.filesystem", i)
		v.require(file.Path != "" && !climbs(file.Path), at+".path", "must be a path without ..")
		v.require(paths.CheckAccess(file.Mode) == nil, at+".mode", "must be read, write or readwrite")
	}
	for i, endpoint := range p.Network {
		at := item("permissions.network", i)
		v.require(endpoint.Host != "", at+".host", "must not be empty")
		v.require(1 <= endpoint.Port && endpoint.Port <= 65535, at+".port", "must be from 1 to 65535")
	}
	for i, name := range p.Env {
		v.require(variableName().MatchString(name), item("permissions.env", i), "must be a variable's name")
	}
}

func item(list string, i int) string { return list + "[" + strconv.Itoa(i) + "]" }

// isSemVer refuses the shorthands 1 and 1.2, which the library takes.
func isSemVer(version string) bool {
	version = "v" + version
	return semver.Canonical(version)+semver.Build(version) == version
}

// climbs reports whether a path has a .. segment on any system.
func climbs(path string) bool {
	return strings.Contains("/"+strings.ReplaceAll(path, `\`, "/")+"/", "/../")
}
