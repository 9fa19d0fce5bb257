package main

import (
	"context"
	"maps"
	"slices"
	"strings"

	json "github.com/goccy/go-json"

	"github.com/libpraxo/libpraxo/config"
	"github.com/libpraxo/libpraxo/config/configfile"
	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/core/wire"
)

func (a *app) check([]string) error {
	file, err := a.enterConfig()
	if err != nil {
		return err
	}
	if err := config.Check(file.Text, a.env); err != nil {
		return file.Explain(err)
	}
	if _, err := file.Need("model"); err != nil {
		return err
	}
	var tools []*core.Tool
	pins := map[string]string{}
	if a.connect {
		if tools, err = a.listTools(file, pins); err != nil {
			return err
		}
	}
	if a.json {
		report := wire.Open(nil).Bool("ok", true)
		if a.connect {
			report = wire.AppendList(report.Key("tools"), tools, func(t *core.Tool, dst []byte) []byte { return jsontext.AppendString(dst, t.Name) })
			servers, _ := json.Marshal(pins) // strings always encode
			report = report.Raw("pins", wire.JSON(servers))
		}
		a.printJSON(report.Close())
		return nil
	}
	a.printLine("%s: ok", file.Name)
	var rows [][]string
	for _, t := range tools {
		summary, _, _ := strings.Cut(t.Description, "\n")
		rows = append(rows, []string{t.Name, shorten(summary)})
	}
	a.printTable(rows)
	for _, name := range slices.Sorted(maps.Keys(pins)) {
		a.printLine("server %s: \"pin\": %q", name, pins[name])
	}
	return nil
}

// listTools also fills in pins, by server.
func (a *app) listTools(file *configfile.File, pins map[string]string) (tools []*core.Tool, err error) {
	stop := watchSignals(false)
	agent, err := config.New(file.Text, a.env)
	if err != nil {
		return nil, file.Explain(err)
	}
	defer agent.Close()
	a.doing("connecting")
	defer a.doing("")
	if tools, err = a.connectServers(stop.asked, agent, "", pins); stop.asked.Err() != nil {
		return nil, stop.status()
	} else if err != nil {
		return nil, file.Explain(err)
	}
	return tools, nil
}

// connectServers gives the tools of an agent's own servers. The pins of its subagents' go under SUBAGENT/SERVER.
func (a *app) connectServers(ctx context.Context, agent *core.Agent, path string, pins map[string]string) (tools []*core.Tool, err error) {
	for _, source := range agent.Config().Sources {
		offered, err := source.Tools(ctx, nil, func(message string) { a.note("warning: %s", message) })
		if err != nil {
			return nil, err
		}
		tools = append(tools, offered...)
		if servers, ok := source.(interface{ Pins() map[string]string }); ok {
			for name, pin := range servers.Pins() {
				pins[path+name] = pin
			}
		}
	}
	children := agent.Subagents()
	for _, name := range slices.Sorted(maps.Keys(children)) {
		if _, err := a.connectServers(ctx, children[name], path+name+"/", pins); err != nil {
			return nil, fault.Within(fault.From(err, fault.Internal), fault.Code(err), "subagent %q", name)
		}
	}
	return tools, nil
}
