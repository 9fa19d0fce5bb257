// An agent loop as a DBOS workflow, with a step for each model call and each tool call. See ../../README.md.
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"log/slog"
	"os"
	"runtime/debug"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/dbos-inc/dbos-transact-golang/dbos"
)

const prompt = "Count."

var w struct {
	Mode, Store  string
	Steps, Lanes int
	Seconds      float64
}

var runs, toolCalls atomic.Int64

type message struct{ Role, Content, CallID, Tool, Arguments string }

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func model(messages []message) (message, error) {
	k := 0
	if last := messages[len(messages)-1].Content; last != prompt {
		k = must(strconv.Atoi(last))
	}
	if len(messages) != 2+2*k {
		log.Fatal("the request was trimmed")
	}
	if k == w.Steps {
		return message{Role: "assistant", Content: fmt.Sprint("done ", k)}, nil
	}
	return message{Role: "assistant", CallID: fmt.Sprint("call_", k), Tool: "add", Arguments: fmt.Sprintf(`{"a":%d,"b":1}`, k)}, nil
}

func add(arguments string) (string, error) {
	var in struct{ A, B int }
	err := json.Unmarshal([]byte(arguments), &in)
	toolCalls.Add(1)
	return strconv.Itoa(in.A + in.B), err
}

func agent(ctx dbos.Context, text string) (string, error) {
	messages := []message{{Role: "system", Content: "You are a calculator."}, {Role: "user", Content: text}}
	for {
		answer, err := dbos.RunAsStep(ctx, func(context.Context) (message, error) { return model(messages) })
		if err != nil || answer.Tool == "" {
			return answer.Content, err
		}
		sum, err := dbos.RunAsStep(ctx, func(context.Context) (string, error) { return add(answer.Arguments) })
		if err != nil {
			return "", err
		}
		messages = append(messages, answer, message{Role: "tool", Content: sum, CallID: answer.CallID})
	}
}

// batch has each lane make runs for so many seconds, and gives the steps a second.
func batch(ctx dbos.Context, seconds float64) float64 {
	var lanes sync.WaitGroup
	before, start := runs.Load(), time.Now()
	for range w.Lanes {
		lanes.Go(func() {
			for first := true; first || time.Since(start).Seconds() < seconds; first = false {
				if output := must(must(dbos.RunWorkflow(ctx, agent, prompt)).GetResult()); output != fmt.Sprint("done ", w.Steps) {
					log.Fatal("a wrong output: ", output)
				}
				runs.Add(1)
			}
		})
	}
	lanes.Wait()
	return float64(runs.Load()-before) * float64(w.Steps+1) / time.Since(start).Seconds()
}

func main() {
	must(0, json.Unmarshal([]byte(os.Args[1]), &w))
	if w.Mode == "version" {
		info, _ := debug.ReadBuildInfo()
		for _, module := range info.Deps {
			if module.Path == "github.com/dbos-inc/dbos-transact-golang" {
				fmt.Println(module.Version[1:])
			}
		}
		return
	}
	quiet := slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelError}))
	ctx := must(dbos.NewContext(context.Background(), dbos.Config{AppName: "bench", DatabaseURL: w.Store, Logger: quiet}))
	dbos.RegisterWorkflow(ctx, agent)
	must(0, dbos.Launch(ctx))
	batch(ctx, 1)
	rate := batch(ctx, w.Seconds)
	if toolCalls.Load() != runs.Load()*int64(w.Steps) {
		log.Fatal("calls were lost")
	}
	fmt.Println(rate)
	must(0, dbos.Shutdown(ctx, 5*time.Second))
}
