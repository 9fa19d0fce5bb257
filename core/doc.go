/*
Package core is a governed agent loop: a model, its tools, the policies over both, and a journal of all that they do.

Make an [Agent] from a [Config], or from JSON with package config, and run it:

	agent, err := core.NewAgent(core.Config{Model: model, Tools: tools, Policies: policies})
	...
	defer agent.Close()
	result, err := agent.Run(ctx, session, "Refund order 7.", nil)

A [Model], an [Invoker], a [Policy], an [Approver], a [Hook], a [Sink] and a [Store] are ports: the loop knows them only by
their interfaces. Those that are Go code run on goroutines. A [Host] stands for one that lives elsewhere, as in C or
Python, and its tasks are handed to the caller, who may answer them in any order and from any thread:

	run, err := agent.Start(session, prompt, nil)
	...
	defer run.Close()
	for task := run.Next(-1); task.Kind != core.TaskDone; task = run.Next(-1) {
		run.Reply(task.ID, perform(task), false)
	}
	result, _, failure := run.Result()

# The loop

Inside, a run is a state machine that does no I/O (internal/machine). Step takes an input, and gives effects as plain
data. The runner (internal/runner) does what they say and steps the machine with the replies. In outline:

	inputs := []Input{{Kind: Start}}
	for {
		for _, input := range append(inputs, Input{Kind: Proceed}) {
			for _, effect := range machine.Step(&input) {
				switch effect.Kind {
				case Commit:
					unsaved = append(unsaved, effect)
				case CallModel, CallTool, AskPolicy, AskApprover, AskRepairer, CallHook, Emit, SendPart:
					held = append(held, effect)
				case SetTimer, CancelTasks, Begin, End:
					// timers, cancellation and spans
				case Done:
					return
				}
			}
		}
		store(unsaved) // first: a tool starts only once its intent is durable
		start(held)    // on goroutines, or in the host's queue
		inputs = await()
	}

The machine changes a run's state only by applying a record (internal/state), and each record that it applies is
given out to be stored. So a resume applies the stored records and steps on, an operator's command applies them and
adds a verdict (internal/archive), and a replay steps a new machine with them as the replies (internal/replay).
*/
package core
