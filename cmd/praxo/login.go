package main

import (
	"context"
	"errors"
	"os/exec"
	"runtime"
	"strings"
	"time"

	"github.com/libpraxo/libpraxo/config"
	"github.com/libpraxo/libpraxo/core/wire"
)

const loginTime = 10 * time.Minute

func (a *app) login(arguments []string) error {
	file, err := a.enterConfig()
	if err != nil {
		return err
	}
	stop := watchSignals(false)
	ctx, cancel := context.WithTimeoutCause(stop.asked, loginTime, errors.New("the browser did not come back within 10 minutes"))
	defer cancel()
	tokenFile, err := config.Login(ctx, file.Text, a.env, arguments[0], func(address string) {
		a.note("To log in to %s, open this address in a browser:", arguments[0])
		if a.note("%s", address); !a.noBrowser {
			a.openBrowser(address)
		}
	})
	switch {
	case err != nil && stop.status() != nil:
		return stop.status()
	case err != nil:
		return file.Explain(err)
	case a.json:
		a.printJSON(wire.Open(nil).Bool("ok", true).String("tokenFile", tokenFile).Close())
	default:
		a.printLine("Logged in to %s. The tokens are in %s", arguments[0], tokenFile)
	}
	return nil
}

// openBrowser passes an http or https address as one argument, so no shell reads what the server put in it.
func (a *app) openBrowser(address string) {
	words := strings.Fields(a.env["BROWSER"])
	switch {
	case len(words) > 0:
	case runtime.GOOS == "windows":
		words = []string{"rundll32", "url.dll,FileProtocolHandler"}
	case runtime.GOOS == "darwin":
		words = []string{"open"}
	default:
		words = []string{"xdg-open"}
	}
	browser := exec.Command(words[0], append(words[1:], address)...)
	if browser.Start() == nil { // otherwise the user opens it
		_ = browser.Process.Release()
	}
}
