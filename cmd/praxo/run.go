package main

import (
	"cmp"
	"context"
	"os"
	"strings"
	"unicode/utf8"

	"github.com/libpraxo/libpraxo/config"
	"github.com/libpraxo/libpraxo/config/configfile"
	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/wire"
)

func (a *app) run(arguments []string) error {
	return a.withMessage(arguments[0], false, func(agent *core.Agent, session *core.Session, prompt string, options *core.Options) error {
		return a.runInteractive(agent, options, func() (*core.Run, error) { return agent.Start(session, prompt, options) })
	})
}

// withMessage does work with the agent, and with the message that the command line has for it.
func (a *app) withMessage(prompt string, needsStore bool, work func(*core.Agent, *core.Session, string, *core.Options) error) error {
	prompt, err := readPrompt(prompt)
	if err != nil {
		return err
	}
	return a.withSession(needsStore, func(agent *core.Agent, session *core.Session, options *core.Options) error {
		return work(agent, session, prompt, options)
	})
}

// withSession does work with the agent, and with the session that the command line names, or nil.
func (a *app) withSession(needsStore bool, work func(*core.Agent, *core.Session, *core.Options) error) error {
	files, err := readFiles(a.files) // while paths still start at the user's directory
	if err != nil {
		return err
	}
	file, err := a.enterConfig()
	if err != nil {
		return err
	}
	if a.given.Changed("session") && a.session == "" {
		return usageError("--session is empty")
	}
	if needsStore || a.session != "" {
		if _, err := file.Need("store"); err != nil { // without one, the conversation would be forgotten
			return err
		}
	}
	agent, err := config.New(file.Text, a.env)
	if err != nil {
		return file.Explain(err)
	}
	defer agent.Close()
	options, err := a.runOptions(agent)
	if err != nil {
		return err
	}
	options.ContentBlocks = append(options.ContentBlocks, files...)
	var session *core.Session
	if a.session != "" {
		if a.session, err = a.sessionToContinue(context.Background(), agent.Config().Archive); err != nil {
			return err
		}
		if session, err = core.NewSession(wire.SessionRef{ID: a.session, TenantID: a.tenant}, nil); err != nil {
			return err
		}
	}
	return work(agent, session, options)
}

func readPrompt(prompt string) (string, error) {
	if prompt == "-" {
		text, err := configfile.ReadText(os.Stdin)
		if err != nil {
			return "", usageError("the prompt: %v", err)
		}
		prompt = text
	}
	return prompt, checkPrompt(prompt)
}

func checkPrompt(prompt string) error {
	switch {
	case !utf8.ValidString(prompt):
		return usageError("the prompt is not UTF-8")
	case strings.TrimSpace(prompt) == "":
		return usageError("the prompt is empty")
	}
	return nil
}

func (a *app) resume(arguments []string) error {
	return a.resumeWith(arguments[0], func(*core.Archive, string) (map[string]core.Verdict, error) { return nil, nil })
}

// resumeWith goes on with a stored run, under the verdicts that decide gives.
func (a *app) resumeWith(given string, decide func(archive *core.Archive, runID string) (map[string]core.Verdict, error)) error {
	return a.withStoredAgent(func(agent *core.Agent, options *core.Options) error {
		runID, err := a.findRun(context.Background(), agent.Config().Archive, given, toAct)
		if err != nil {
			return err
		}
		verdicts, err := decide(agent.Config().Archive, runID)
		if err != nil {
			return err
		}
		return a.runInteractive(agent, options, func() (*core.Run, error) { return agent.Resume(runID, verdicts, options) })
	})
}

// withStoredAgent does work on runs that are in the agent's store already.
func (a *app) withStoredAgent(work func(*core.Agent, *core.Options) error) error {
	agent, err := a.storedAgent()
	if err != nil {
		return err
	}
	defer agent.Close()
	options, err := a.runOptions(agent)
	if err != nil {
		return err
	}
	return work(agent, options)
}

// runOptions joins --options with the flags that say the same, which come first.
func (a *app) runOptions(agent *core.Agent) (*core.Options, error) {
	options, err := config.Options(a.options, agent.Config().JSON)
	if err != nil {
		return nil, err
	}
	a.tenant = cmp.Or(a.tenant, options.TenantID)
	options.TenantID, options.RunID = a.tenant, cmp.Or(a.runID, options.RunID)
	kinds := []string{wire.StreamDebug}
	if !a.json && (a.terminal || streamsToPipe(agent, options)) {
		kinds = append(kinds, wire.StreamMessages)
	}
	options.Stream, err = core.StreamsOf(kinds...)
	return options, err
}
