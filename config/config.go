// Package config makes agents, models, stores and run options from JSON. It is the only package that knows the
// adapters; the build tags praxo_no_sqlite, praxo_no_postgres, praxo_no_cel, praxo_no_mcp and praxo_no_otel each
// leave one out. The schemas in spec/ say what is valid.
package config

import (
	"cmp"
	"maps"
	"strings"

	"github.com/libpraxo/libpraxo/adapters/rules"
	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/core/wire"
)

// document is a config as it is written. A part that has several forms, or that a build may lack, stays JSON.
type document struct {
	core.Settings
	Name          string      `json:"name"`
	Description   string      `json:"description"`
	Sheds         []string    `json:"sheds"`
	History       bool        `json:"history"`
	Final         bool        `json:"final"`
	Parameters    wire.JSON   `json:"parameters"`
	CallbackPrice *wire.Price `json:"callbackPrice"`
	Model         wire.JSON   `json:"model"`
	Fallbacks     []wire.JSON `json:"fallbacks"`
	Context       struct {
		MaxTokens  int       `json:"maxTokens"`
		KeepRecent int       `json:"keepRecent"`
		Summarize  wire.JSON `json:"summarize"`
	} `json:"context"`
	Memory             wire.JSON        `json:"memory"`
	PII                wire.JSON        `json:"pii"`
	OnToolError        string           `json:"onToolError"`
	MaxParallelTools   int              `json:"maxParallelTools"`
	ToolTimeoutMs      int64            `json:"toolTimeoutMs"`
	MaxToolResultBytes int              `json:"maxToolResultBytes"`
	MaxSubagentDepth   int              `json:"maxSubagentDepth"`
	ApprovalTTLMs      int64            `json:"approvalTtlMs"`
	Policy             *rules.Config    `json:"policy"`
	MCPServers         wire.JSON        `json:"mcpServers"`
	ToolSearch         wire.JSON        `json:"toolSearch"`
	Skills             []string         `json:"skills"`
	ReadResults        bool             `json:"readResults"`
	Subagents          wire.JSON        `json:"subagents"`
	Store              wire.JSON        `json:"store"`
	Telemetry          wire.JSON        `json:"telemetry"`
	Limits             *jsontext.Limits `json:"limits"`
}

// New makes the agent that text describes; "" stands for {}. The model may be left for the host to set.
// env stands for the process's environment. Relative paths start at the working directory.
func New(text string, env map[string]string) (*core.Agent, error) {
	b := builder{env: maps.Clone(env)} // a run's options may name a model at any later time
	return b.build(text)
}

// Draft is New for an agent whose policy reads labels or facts of subagents that are yet to be added. It leaves out
// Agent.Check, which its runs still pass.
func Draft(text string, env map[string]string) (*core.Agent, error) {
	b := builder{env: maps.Clone(env), draft: true}
	return b.build(text)
}

// Check finds the mistakes that New would, without opening or creating the store.
func Check(text string, env map[string]string) error {
	b := builder{env: env, checkOnly: true}
	agent, err := b.build(text)
	if err == nil {
		agent.Close()
	}
	return err
}

// Part gives the JSON of one key of a config that satisfies the schema, or "" if it has no such key.
func Part(text, key string) (string, error) {
	text, err := validConfig(text)
	if err != nil {
		return "", err
	}
	return member(text, key), nil
}

func validConfig(text string) (string, error) {
	text = cmp.Or(withoutBOM(text), "{}")
	return text, configSchema().validate("config", text, jsontext.Limits{})
}

// optionsDocument is a run's options as they are written.
type optionsDocument struct {
	core.Options
	Kinds wire.JSON `json:"stream"`
	Sent  wire.JSON `json:"send"`
	Files []string  `json:"files"`
}

// Options reads a run's options; "" stands for {}. The caller owns the result.
func Options(text string, limits jsontext.Limits) (*core.Options, error) {
	return OptionsWithFiles(text, limits, nil)
}

// OptionsWithFiles is Options for a caller who holds files, which "files" may then name beside links.
func OptionsWithFiles(text string, limits jsontext.Limits, find FindFile) (*core.Options, error) {
	if text = withoutBOM(text); text == "" {
		return new(core.Options), nil
	}
	if err := optionsSchema().validate("options", text, limits); err != nil {
		return nil, err
	}
	var d optionsDocument
	err := decode(text, &d)
	switch {
	case d.Kinds == "true":
		d.Stream = core.DefaultStreams
	case isOn(d.Kinds):
		d.Stream, err = core.StreamsOf(words(string(d.Kinds))...)
	}
	if err == nil {
		err = addFiles(&d.Options, d.Files, find)
	}
	if err != nil {
		return nil, err
	}
	if d.Sent != "" {
		d.Send = words(string(d.Sent))
	}
	return &d.Options, nil
}

// Environ turns NAME=value entries into a map. The first entry of a name counts, as with getenv.
func Environ(entries []string) map[string]string {
	env := make(map[string]string, len(entries))
	for _, entry := range entries {
		name, value, ok := strings.Cut(entry, "=")
		if _, seen := env[name]; ok && name != "" && !seen {
			env[name] = value
		}
	}
	return env
}

func withoutBOM(text string) string { return strings.TrimPrefix(text, "\uFEFF") }

// isOn reports whether a part that is a switch or an object is wanted.
func isOn(part wire.JSON) bool { return part != "" && part != "false" }

// decodeSwitch reads a part that is on. For a plain true it leaves the defaults.
func decodeSwitch(part wire.JSON, into any) error {
	if part == "true" {
		return nil
	}
	return decode(string(part), into)
}
