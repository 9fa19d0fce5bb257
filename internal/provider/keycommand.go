package provider

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"time"

	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/internal/child"
)

// lastOutputWait is how long something that the command has left running may hold its output open.
const lastOutputWait = 250 * time.Millisecond

// keyCommand is a program that prints a key. Its arguments and its standard error may hold secrets that cannot be
// recognised, so no message has them.
type keyCommand struct {
	words      []string
	env        []string // never nil, which would stand for the process's own
	searchPath string
	timeout    time.Duration
}

func newKeyCommand(cfg *Config, env map[string]string) *keyCommand {
	c := &keyCommand{words: cfg.APIKeyCommand, env: []string{}, timeout: cmp.Or(core.Milliseconds(cfg.APIKeyTimeoutMs), 30*time.Second)}
	for name, value := range env {
		c.env = append(c.env, name+"="+value)
		if name == "PATH" || runtime.GOOS == "windows" && strings.EqualFold(name, "PATH") {
			c.searchPath = value
		}
	}
	return c
}

// run gives the program's output, and leaves nothing of its group running.
func (c *keyCommand) run(ctx context.Context) (string, error) {
	path, err := child.Find(c.words[0], "", c.searchPath)
	if err != nil && strings.ContainsAny(c.words[0], " \t") {
		return "", errors.New("its program was not found; no shell runs it, so give each argument as an item of its own")
	} else if err != nil {
		return "", err
	}
	ctx, stop := context.WithTimeout(ctx, c.timeout)
	defer stop()
	output := &keyOutput{full: stop}
	command := exec.CommandContext(ctx, path, c.words[1:]...)
	command.Env, command.Stdout, command.WaitDelay = c.env, output, lastOutputWait
	group, err := child.Start(command)
	if err != nil {
		return "", err
	}
	defer group.Kill()
	switch err = command.Wait(); {
	case output.Len() > longestKey, err == nil, errors.Is(err, exec.ErrWaitDelay):
	case ctx.Err() != nil:
		return "", fmt.Errorf("%s did not end within %v", filepath.Base(path), c.timeout)
	case errors.Is(err, syscall.ECHILD): // a host that ignores SIGCHLD is told no status
	default:
		return "", fmt.Errorf("%s ended with %w; run it yourself to see why", filepath.Base(path), err)
	}
	return output.String(), nil
}

// keyOutput keeps a command's output until it is too long for a key.
type keyOutput struct {
	strings.Builder
	full func()
}

func (o *keyOutput) Write(p []byte) (int, error) {
	if o.Len() <= longestKey {
		o.Builder.Write(p)
	}
	if o.Len() > longestKey {
		o.full()
	}
	return len(p), nil
}
