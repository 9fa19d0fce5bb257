package config

import (
	"io"
	"strings"

	"github.com/libpraxo/libpraxo/adapters/anthropic"
	"github.com/libpraxo/libpraxo/adapters/gemini"
	"github.com/libpraxo/libpraxo/adapters/openai"
	"github.com/libpraxo/libpraxo/adapters/responses"
	"github.com/libpraxo/libpraxo/adapters/script"
	"github.com/libpraxo/libpraxo/adapters/textcalls"
	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/core/wire"
	"github.com/libpraxo/libpraxo/internal/provider"
)

// Model makes a model for an agent that New made, with that agent's environment and limits. text is the JSON of
// a "model" key. The agent closes it.
func Model(agent *core.Agent, text string) (core.Model, error) {
	open := agent.Config().OpenModel
	if open == nil {
		return nil, invalid("this agent was not made from a config, so it cannot make a model")
	}
	model, _, _, err := open(wire.JSON(withoutBOM(text)))
	return model, err
}

// modelSettings is the object form of a model.
type modelSettings struct {
	provider.Config
	Choice    wire.JSON   `json:"toolChoice"` // a word or an object, for ToolChoice or ToolName
	Responses wire.JSON   `json:"responses"`
	Price     *wire.Price `json:"price"`
}

// openedModel is a model with the connections behind it.
type openedModel struct {
	model  core.Model
	closer io.Closer // nil if there are none
}

// close drops the idle connections. A run that still has the model can go on using it.
func (m openedModel) close() {
	if m.closer != nil {
		_ = m.closer.Close()
	}
}

func modelSchema() *schemaNode { return configSchema().properties["model"]() }

// openModel makes a model from validated text.
func openModel(text string, env map[string]string, limits jsontext.Limits) (opened openedModel, err error) {
	var s modelSettings
	if text[0] == '"' {
		s.Provider, s.Name, _ = strings.Cut(jsontext.Unquote(text), ":")
	} else if err := decode(text, &s); err != nil {
		return opened, err
	}
	if strings.HasPrefix(string(s.Choice), "{") {
		s.ToolName = jsontext.Unquote(member(string(s.Choice), "name"))
	} else if s.Choice != "" {
		s.ToolChoice = jsontext.Unquote(string(s.Choice))
	}
	if opened.model, err = s.open(env, limits); err != nil {
		return opened, err
	}
	opened.closer, _ = opened.model.(io.Closer)
	if s.TextToolCalls {
		opened.model = textcalls.Wrap(opened.model)
	}
	if s.ParallelToolCalls != nil && !*s.ParallelToolCalls && s.Provider != "script" {
		opened.model = provider.OneCall(opened.model)
	}
	if s.Price != nil {
		opened.model = pricedModel{opened.model, opened.model.(core.Described), s.Price}
	}
	return opened, nil
}

// pricedModel is a provider's model with the price that its config gives.
type pricedModel struct {
	core.Model
	core.Described
	price *wire.Price
}

func (m pricedModel) Price() *wire.Price { return m.price }

func (m pricedModel) CheckFiles(prompt *wire.Entry) error { return core.CheckFiles(m.Model, prompt) }

func (m pricedModel) Instant() bool {
	instant, ok := m.Model.(core.Instant)
	return ok && instant.Instant()
}

func providers() []string { return modelSchema().properties["provider"]().enum }

func (s *modelSettings) open(env map[string]string, limits jsontext.Limits) (core.Model, error) {
	if (s.Provider == "script") != (s.Responses != "") {
		return nil, provider.Invalid("the script provider needs responses, and no other takes them")
	}
	switch s.Provider {
	case "openai":
		s.ToolsProtocol = responses.Protocol()
		return openai.New(s.Config, env, limits)
	case "openai-responses":
		return responses.New(s.Config, env, limits)
	case "anthropic":
		return anthropic.New(s.Config, env, limits)
	case "gemini":
		return gemini.New(s.Config, env, limits)
	case "script":
		model, err := script.New(s.Name, s.Responses, limits)
		if err != nil {
			return nil, within(err, "model")
		}
		return model, nil
	}
	return nil, provider.Invalid(`a string must be "provider:name", where the provider is one of: %s`,
		strings.Join(providers(), ", "))
}
