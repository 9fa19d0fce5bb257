package main

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/libpraxo/libpraxo/core/wire"
)

// A command takes a config or a store, and then its own arguments.
type command struct {
	name      string
	arguments string // as the help shows them; optional ones in brackets
	summary   string
	flags     string
	do        func(a *app, arguments []string) error
}

func commands() []command {
	return []command{
		{"run", "CONFIG PROMPT", "Run the agent. A PROMPT of - is read from standard input.", "file session run-id options no-ask quiet by grace tenant json", (*app).run},
		{"chat", "CONFIG", "Hold a conversation: at a terminal, or with a message on each line of standard input.", "file session options no-ask quiet by grace tenant json", (*app).chat},
		{"submit", "CONFIG PROMPT", "Store a run without starting it, and print its id.", "file session run-id options tenant json", (*app).submit},
		{"check", "CONFIG", "Look for mistakes in a config.", "connect json", (*app).check},
		{"login", "CONFIG SERVER", "Log in to one of the config's MCP servers.", "no-browser json", (*app).login},
		{"runs", "STORE", "List runs, newest first.", "session status limit tenant json", (*app).runs},
		{"sessions", "STORE", "List sessions, the last changed first.", "limit tenant json", (*app).sessions},
		{"pending", "STORE [RUN]", "List the calls that await a decision.", "tenant json", (*app).pending},
		{"show", "STORE RUN", "Show a run as a timeline, or with --json its journal as JSON Lines.", "full key-env tenant json", (*app).show},
		{"result", "STORE RUN", "Print a run's answer, or why it has none. Nothing runs.", "quiet key-env tenant json", (*app).showResult},
		{"transcript", "STORE SESSION", "Show a session's messages.", "full key-env tenant json", (*app).transcript},
		{"approve", "STORE RUN [PENDING...]", "Record that calls may run.", "all arguments result retry reason by resume options quiet grace key-env tenant json", (*app).approve},
		{"reject", "STORE RUN [PENDING...]", "Record that calls may not run.", "all reason by resume options quiet grace key-env tenant json", (*app).reject},
		{"resume", "CONFIG RUN", "Go on with a submitted, paused or crashed run.", "options no-ask quiet by grace tenant json", (*app).resume},
		{"retry", "CONFIG RUN", "Go on, as a new run, from one that failed or was cancelled.", "run-id options no-ask quiet by grace tenant json", (*app).retryRun},
		{"recover", "CONFIG", "Resume the agent's runs that are submitted, crashed or decided, of all tenants.", "options grace json", (*app).recoverRuns},
		{"abandon", "STORE RUN", "End a submitted, paused or crashed run, which frees its session.", "reason key-env tenant json", (*app).abandon},
		{"verify", "STORE RUN", "Check a journal's hash chain.", "head key-env tenant json", (*app).verify},
		{"replay", "CONFIG RUN", "Go through a stored run under this config's rules, with no model or tool call.", "tenant json", (*app).replay},
		{"tenants", "STORE", "List the tenants.", "json", (*app).tenants},
		{"usage", "STORE", "Add up tokens and cost.", "by:usage since tenant json", (*app).usage},
		{"prune", "STORE", "Delete the runs that finished before a date, and idle sessions.", "before yes tenant all-tenants json", (*app).prune},
		{"backup", "STORE PATH", "Copy a SQLite store, with all its tenants, to a new file.", "json", (*app).backup},
	}
}

// flags are the flags of all commands.
type flags struct {
	json, quiet, noAsk, noBrowser, connect, full, all, retry, thenResume, yes, allTenants bool

	tenant, session, runID, options, status, keyEnv, head string
	by, reason, arguments, result, groupBy, since, before string
	files                                                 []string
	limit                                                 uint
	grace                                                 time.Duration

	given *pflag.FlagSet
}

// define gives the set of the named flags. What follows a colon tells apart two flags of one name.
func (f *flags) define(names string) *pflag.FlagSet {
	all := pflag.NewFlagSet("", pflag.ContinueOnError)
	all.BoolVar(&f.json, "json", false, "print JSON")
	all.BoolVarP(&f.quiet, "quiet", "q", false, "leave out tool calls, decisions, usage and progress")
	all.BoolVar(&f.noAsk, "no-ask", false, "do not ask for approvals, even at a terminal")
	all.BoolVar(&f.noBrowser, "no-browser", false, "only print the address to open")
	all.BoolVar(&f.connect, "connect", false, "also open the store, start the MCP servers and list their tools and pins")
	all.BoolVar(&f.full, "full", false, "do not shorten long texts")
	all.BoolVar(&f.all, "all", false, "decide on every pending call of the run")
	all.BoolVar(&f.retry, "retry", false, "run again a call whose outcome is unknown")
	all.BoolVar(&f.thenResume, "resume", false, "go on with the run too; STORE must be its config")
	all.BoolVarP(&f.yes, "yes", "y", false, "delete without asking")
	all.BoolVar(&f.allTenants, "all-tenants", false, "do it for every tenant")
	all.StringVar(&f.groupBy, "by:usage", "model", "the `KEY` to add up by: model (the default), day or session")
	all.StringVar(&f.since, "since", "", "count from this `DATE` on: "+dateForms)
	all.StringVar(&f.before, "before", "", "delete what finished before this `DATE`: "+dateForms)
	all.StringVar(&f.tenant, "tenant", "", "act for the tenant with this `ID`")
	all.StringVar(&f.session, "session", "", "the `ID` of a stored conversation")
	all.StringVar(&f.runID, "run-id", "", "the run's `ID`; one that exists is not run twice")
	all.StringVar(&f.options, "options", "", "the run's options, as a `JSON` object")
	all.StringVar(&f.status, "status", "", "only runs in this `STATE`: running, paused, completed or failed")
	all.StringVar(&f.keyEnv, "key-env", "", "with a store URL, the `VARIABLE` that holds the journals' key")
	all.StringVar(&f.head, "head", "", "the `HASH` that the run's result gave, to find a cut tail too")
	all.StringVar(&f.by, "by", "", "the `NAME` of who decides (default: your user name)")
	all.StringVar(&f.reason, "reason", "", "the `TEXT` to record as the reason")
	all.StringVar(&f.arguments, "arguments", "", "run the call with this `JSON` object as its arguments")
	all.StringVar(&f.result, "result", "", "do not run the call, and give this `JSON` as its result")
	all.StringArrayVarP(&f.files, "file", "f", nil, "an image, PDF, text file or audio for the prompt, by `PATH` or URL; may be repeated")
	all.DurationVar(&f.grace, "grace", 25*time.Second, "after SIGTERM, the `TIME` that running tools get; 25s by default")
	all.UintVar(&f.limit, "limit", 50, "list at most `N`; 50 by default, 0 for all")

	f.given = pflag.NewFlagSet("", pflag.ContinueOnError)
	f.given.SortFlags = false
	for name := range strings.FieldsSeq(names) {
		flag := all.Lookup(name)
		flag.Name, _, _ = strings.Cut(name, ":")
		f.given.AddFlag(flag)
	}
	return f.given
}

func (a *app) dispatch(words []string) error {
	switch {
	case len(words) == 0:
		a.ask(overview())
		return exitStatus(exitUsage)
	case words[0] == "help" && len(words) > 1:
		words = []string{words[1], "--help"}
	}
	switch words[0] {
	case "help", "--help", "-h":
		a.print(overview())
		return nil
	case "version", "--version":
		a.printLine("praxo %s", wire.Version)
		return nil
	}
	all := commands()
	i := slices.IndexFunc(all, func(c command) bool { return c.name == words[0] })
	if i < 0 {
		return usageError("there is no command %.80q; see praxo help", words[0])
	}
	return all[i].invoke(a, words[1:])
}

func (c *command) invoke(a *app, words []string) error {
	set := a.define(c.flags)
	help := set.BoolP("help", "h", false, "show this help")
	if err := set.Parse(words); err != nil {
		return usageError("%v; see praxo help %s, or put -- before an argument that begins with a dash", err, c.name)
	}
	if *help {
		a.print(fmt.Sprintf("Usage: praxo %s %s [flags]\n\n%s\n\n", c.name, c.arguments, c.summary))
		set.VisitAll(func(flag *pflag.Flag) {
			value, usage := pflag.UnquoteUsage(flag)
			if flag.NoOptDefVal != "" { // a switch
				value = ""
			}
			a.printLine("  %-20s %s", "--"+flag.Name+" "+value, usage)
		})
		return nil
	}
	most := len(strings.Fields(c.arguments))
	switch {
	case set.NArg() < most-strings.Count(c.arguments, "["):
		return usageError("usage: praxo %s %s [flags]; %s is missing", c.name, c.arguments, strings.Fields(c.arguments)[set.NArg()])
	case set.NArg() > most && !strings.Contains(c.arguments, "..."):
		return usageError("usage: praxo %s %s [flags]; put an argument with spaces in quotes", c.name, c.arguments)
	}
	a.source = set.Arg(0)
	a.showsStatus = !a.quiet && isTerminal(os.Stderr) && a.env["TERM"] != "dumb"
	return c.do(a, set.Args()[1:])
}

func overview() string {
	var text strings.Builder
	text.WriteString("Usage: praxo COMMAND ARGUMENTS [flags]\n\n")
	for _, c := range commands() {
		fmt.Fprintf(&text, "  %-31s %s\n", c.name+" "+c.arguments, c.summary)
	}
	text.WriteString(`
CONFIG is an agent's JSON file. Relative paths in it start at its folder.
STORE is such a file, or a URL: sqlite:PATH or postgres://...
The start of an id stands for it, if no other begins so.
"praxo help COMMAND" lists a command's flags, and "praxo version" gives the version.

Exit status: 0 done, 1 failed, 2 bad arguments or config, 3 paused, 4 a journal or a replay
does not match, 5 a call was denied or not approved, 130 interrupted.
`)
	return text.String()
}
