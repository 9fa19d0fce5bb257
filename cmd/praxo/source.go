package main

import (
	"context"
	"strings"

	"github.com/libpraxo/libpraxo/config"
	"github.com/libpraxo/libpraxo/config/configfile"
	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/wire"
)

// enterConfig reads the config file that the first argument names, and works in its folder.
func (a *app) enterConfig() (*configfile.File, error) {
	if a.keyEnv != "" && !config.IsStoreURL(a.source) {
		return nil, usageError("--key-env goes with a store's URL; a config has store.keyEnv")
	}
	return configfile.Enter(a.source)
}

// openArchive opens the store that the first argument names. It creates none.
func (a *app) openArchive() (*core.Archive, error) {
	store := string(wire.Open(nil).String("url", a.source).Text("keyEnv", a.keyEnv).JSON())
	if !config.IsStoreURL(a.source) {
		file, err := a.enterConfig()
		if err != nil {
			return nil, err
		}
		if store, err = file.Need("store"); err != nil {
			return nil, err
		}
	}
	a.doing("working on the store")
	return config.OpenArchive(store, a.env, true)
}

func (a *app) withArchive(work func(context.Context, *core.Archive) error) error {
	archive, err := a.openArchive()
	if err != nil {
		return err
	}
	defer func() { _ = archive.Close() }() // what work wrote is committed
	return work(context.Background(), archive)
}

// storedAgent makes the agent for a run that is in its store already, and so creates no store.
func (a *app) storedAgent() (*core.Agent, error) {
	file, err := a.enterConfig()
	if err != nil {
		return nil, err
	}
	store, err := file.Need("store")
	if err != nil {
		return nil, err
	}
	archive, err := config.OpenArchive(store, a.env, true)
	if err != nil {
		return nil, err
	}
	defer func() { _ = archive.Close() }() // nothing was written
	agent, err := config.New(file.Text, a.env)
	return agent, file.Explain(err)
}

// suggestion gives a command on a run of the same store and tenant, ready for a shell.
func (a *app) suggestion(command, runID string) string {
	if strings.HasPrefix(runID, "-") {
		return "praxo " + command + a.tenantFlag() + " -- " + a.sourceWord() + " " + shellWord(runID)
	}
	return a.commandLine(command, shellWord(runID))
}

func (a *app) commandLine(command, words string) string {
	return "praxo " + command + " " + a.sourceWord() + " " + words + a.tenantFlag()
}

func (a *app) sourceWord() string {
	if config.IsStoreURL(a.source) {
		return "CONFIG" // the URL may hold a password, and cannot resume a run
	}
	return shellWord(a.source)
}

func (a *app) tenantFlag() string {
	if a.tenant == "" {
		return ""
	}
	return " --tenant " + shellWord(a.tenant)
}

func shellWord(word string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./:@"
	if word != "" && strings.Trim(word, plain) == "" {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}
