package runner

import (
	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/internal/machine"
	"github.com/libpraxo/libpraxo/core/internal/port"
	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/core/wire"
)

// readHook checks a hook's value, and makes the model that it may choose.
func readHook(t *Task, a *Answer) (*machine.HookReply, error) {
	reply := &machine.HookReply{HookAnswer: a.Hook}
	if a.Err != nil || reply.Verdict != port.Replace {
		return reply, a.Err
	}
	agent := t.effect.Scope.Agent
	if err := agent.JSON.Check(string(reply.Value)); err != nil {
		return reply, fault.Wrap(err, fault.Hook, "what it gave")
	}
	if reply.Value = wire.JSON(jsontext.Trim(string(reply.Value))); t.Hook.Point != port.OnStep {
		return reply, nil
	}
	if reply.Value[0] != '{' {
		return reply, fault.New(fault.Hook, "what it gave is no object with systemPrompt, model or toolSelection")
	}
	change, err := port.ReadStepChange(reply.Value)
	if err == nil && change.Model != "" {
		reply.Model, change.Model, reply.Secret, err = planOf(agent).chosenModel(change.Model)
		reply.Value = change.JSON()
	}
	return reply, err
}

// chosenModel makes the model that a hook names. public is what the journal may keep. secret says that only the hook
// can name it again.
func (p *Plan) chosenModel(config wire.JSON) (_ *machine.Model, public wire.JSON, secret bool, err error) {
	switch {
	case config == port.HookModel && p.HookModel != nil:
		return &p.HookModel[0], config, true, nil
	case config == port.HookModel || p.OpenModel == nil:
		return nil, "", false, fault.New(fault.InvalidOptions, "this agent cannot make the model that a hook has chosen")
	}
	model, public, secret, err := p.OpenModel(config)
	if err != nil {
		return nil, "", false, err
	}
	return new(p.ModelOf(model)), public, secret, nil
}
