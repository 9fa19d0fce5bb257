// Praxo-worker runs the stored runs of a config file's agent on Temporal. It is a module of its own, so that the
// Temporal SDK stays out of the library.
package main

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"

	"github.com/spf13/pflag"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/contrib/envconfig"
	"go.temporal.io/sdk/log"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/libpraxo/libpraxo/config"
	"github.com/libpraxo/libpraxo/config/configfile"
	"github.com/libpraxo/libpraxo/core"
)

const usage = `Usage: praxo-worker CONFIG [FLAGS]

Runs the stored runs of the config's agent on Temporal, until SIGTERM or Ctrl-C drains it.
TEMPORAL_ADDRESS, TEMPORAL_NAMESPACE and Temporal's other variables say where that is.

`

type flags struct {
	queue, wake, tenant string
	maxRuns             int
	drainTimeout        time.Duration
}

func main() {
	var f flags
	pflag.StringVar(&f.queue, "task-queue", "praxo", "the task queue's `NAME`")
	pflag.IntVar(&f.maxRuns, "max-runs", 100, "work on at most `N` runs at once")
	pflag.DurationVar(&f.drainTimeout, "drain-timeout", 25*time.Second, "the `TIME` that running tools get to finish")
	pflag.StringVar(&f.wake, "wake", "", "only start or wake the workflow of the stored `RUN`, and print its id")
	pflag.StringVar(&f.tenant, "tenant", "", "with --wake, the run's tenant `ID`")
	pflag.Usage = func() { fmt.Fprint(os.Stderr, usage, pflag.CommandLine.FlagUsages()) }
	pflag.Parse()
	waking := pflag.CommandLine.Changed("wake")
	if pflag.NArg() != 1 || f.maxRuns < 1 || f.drainTimeout < 0 || f.tenant != "" && !waking {
		pflag.Usage()
		os.Exit(2)
	}
	if err := f.run(pflag.Arg(0), waking); err != nil {
		fmt.Fprintln(os.Stderr, "praxo-worker:", err)
		os.Exit(1)
	}
}

func (f *flags) run(path string, waking bool) error {
	options, err := envconfig.LoadDefaultClientOptions() // before the working directory changes: it may name files
	if err != nil {
		return err
	}
	options.Logger = log.NewStructuredLogger(slog.Default())
	agent, err := openAgent(path)
	if err != nil {
		return err
	}
	defer agent.Close()
	temporal, err := client.Dial(options)
	if err != nil {
		return fmt.Errorf("reaching Temporal: %w", err)
	}
	defer temporal.Close()
	if waking {
		return f.wakeRun(temporal, agent)
	}
	return f.serve(temporal, agent)
}

func openAgent(path string) (*core.Agent, error) {
	file, err := configfile.Enter(path)
	if err != nil {
		return nil, err
	}
	for _, key := range []string{"model", "store"} {
		if _, err := file.Need(key); err != nil {
			return nil, err
		}
	}
	agent, err := config.New(file.Text, config.Environ(os.Environ()))
	return agent, file.Explain(err)
}

func (f *flags) wakeRun(temporal client.Client, agent *core.Agent) error {
	ctx, run := context.Background(), runRef{RunID: f.wake, TenantID: f.tenant, Agent: agent.Config().Name}
	if _, err := agent.Config().Archive.Run(ctx, run.TenantID, run.RunID); err != nil { // a mistyped id fails here
		return err
	}
	_, err := temporal.SignalWithStartWorkflow(ctx, run.workflowID(), wakeSignal, nil, client.StartWorkflowOptions{TaskQueue: f.queue}, workflowName, run)
	if err == nil {
		_, err = fmt.Println(run.workflowID())
	}
	return err
}

func (f *flags) serve(temporal client.Client, agent *core.Agent) error {
	signalled, restoreSignals := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer restoreSignals()
	stopping, fail := context.WithCancelCause(signalled)
	defer fail(nil)
	w := worker.New(temporal, f.queue, worker.Options{
		MaxConcurrentActivityExecutionSize: f.maxRuns,
		MaxHeartbeatThrottleInterval:       heartbeat,                         // a cancellation arrives in a heartbeat's reply
		WorkerStopTimeout:                  f.drainTimeout + heartbeatTimeout, // drained activities have yet to report
		OnFatalError:                       fail,
		// Each start and each pause begins an execution, whose first task comes on the shared queue. By default a
		// worker has one poll open there.
		MaxConcurrentWorkflowTaskPollers: 16,
		MaxConcurrentActivityTaskPollers: 5,
	})
	w.RegisterWorkflowWithOptions(runWorkflow, workflow.RegisterOptions{Name: workflowName})
	for name, do := range map[string]work{resumeName: resume, watchName: watch, abandonName: abandon} {
		w.RegisterActivityWithOptions(attempt(agent, do), activity.RegisterOptions{Name: name})
	}
	if err := w.Start(); err != nil {
		return err
	}
	<-stopping.Done()
	time.AfterFunc(250*time.Millisecond, restoreSignals) // a second signal kills, but timeout(1) sends its first twice
	var stopped sync.WaitGroup
	stopped.Go(w.Stop)
	if !agent.Drain(f.drainTimeout) {
		slog.Warn("some tools did not finish in time, and their outcomes are unknown")
	}
	stopped.Wait()
	if signalled.Err() != nil {
		return nil
	}
	return context.Cause(stopping)
}
