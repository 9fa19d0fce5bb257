// Package bench holds what every Go peer shares: the model's script, the tool,
// the checks and the timing loop. See ../../README.md.
package bench

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"math"
	"os"
	"runtime/debug"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

const (
	System   = "You are a calculator."
	Prompt   = "Count."
	ToolDesc = "Add two integers."
	MaxSteps = 1000
	pairRuns = 2000
)

var (
	ToolNames []string
	Data      []byte // an ordinary input: an image, arguments or a result
	text      string // the same as a string
	KiB       = strings.Repeat("the quick brown fox jumps over the lazy dog ", 24)[:1024]

	// W is the workload, given by bench/run.py as JSON in the first argument.
	W struct {
		Mode, URL, Case, Data                                      string
		Steps, History, Sleep, Fanout, Deltas, Tools, Width, Items int
		Seconds                                                    float64
		Schemas                                                    []string
		Pad, Read                                                  bool
	}

	toolCalls, deltas atomic.Int64
)

type Args struct {
	A int `json:"a"`
	B int `json:"b"`
}

// Add is the body of every tool.
func Add(_ context.Context, in Args) (string, error) {
	toolCalls.Add(1)
	if W.Case == "result" {
		return text, nil
	}
	s := strconv.Itoa(in.A + in.B)
	if W.Pad {
		s += " " + KiB[len(s)+1:]
	}
	return s, nil
}

type OrderArgs struct {
	Order struct {
		Postcode string `json:"postcode"`
		Country  string `json:"country"`
		Due      string `json:"due"`
		Items    []struct {
			SKU      string   `json:"sku"`
			Quantity int      `json:"quantity"`
			Price    float64  `json:"price"`
			Tags     []string `json:"tags"`
			Note     *string  `json:"note"`
		} `json:"items"`
	} `json:"order"`
}

// Place is the tool of the workload `argument`.
func Place(_ context.Context, in OrderArgs) (string, error) {
	if len(in.Order.Items) != W.Items {
		log.Fatalf("the tool got %d items", len(in.Order.Items))
	}
	toolCalls.Add(1)
	return "1", nil
}

// Delta counts one streamed piece of text.
func Delta(text string) {
	if text != "" {
		deltas.Add(1)
	}
}

// Turn is the model's reply: a final Text, or else a call of add.
type Turn struct{ Text, ID, Args string }

// Script is the model. It takes the number of messages (system prompt
// included), the number of tools and the text of the last message.
func Script(messages, tools int, last string) Turn {
	k := 0
	if W.Case != "" {
		k = (messages - 2 - W.History) / 2
	} else if last != Prompt {
		head, _, _ := strings.Cut(last, " ")
		k = Must(strconv.Atoi(head))
	}
	if messages != 2+W.History+2*k || tools != W.Tools || W.Case == "result" && k > 0 && len(last) != len(text) || W.Pad && k > 0 && len(last) != 1024 {
		log.Fatalf("step %d: model got %d messages, %d tools, last %q", k, messages, tools, last)
	}
	time.Sleep(time.Duration(W.Sleep) * time.Millisecond)
	n := strconv.Itoa(k)
	if k == W.Steps {
		return Turn{Text: "done " + n}
	}
	if W.Case == "argument" {
		return Turn{ID: "call_" + n, Args: text}
	}
	return Turn{ID: "call_" + n, Args: `{"a":` + n + `,"b":1}`}
}

func Must[T any](v T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return v
}

// Run is one agent run; it returns the final text.
type Run func(context.Context) string

// Main builds the agent, runs the workload and prints wall_us, cpu_us, rss_kb.
func Main(module string, build func(context.Context) Run) {
	if err := json.Unmarshal([]byte(os.Args[1]), &W); err != nil {
		log.Fatal(err)
	}
	if W.Mode == "version" {
		info, _ := debug.ReadBuildInfo()
		for _, dep := range info.Deps {
			if dep.Path == module {
				fmt.Println(strings.TrimPrefix(dep.Version, "v"))
			}
		}
		return
	}
	for i := range W.Tools {
		ToolNames = append(ToolNames, "tool"+strconv.Itoa(i))
	}
	if W.Tools > 0 {
		ToolNames[0] = "add"
	}
	if W.Data != "" {
		Data = Must(os.ReadFile(W.Data))
		text = string(Data)
	}
	ctx := context.Background()
	run := build(ctx)
	if W.Case == "schemas" {
		run = func(ctx context.Context) string { return build(ctx)(ctx) }
	}
	want := "done " + strconv.Itoa(W.Steps)
	if W.Deltas > 0 {
		want = strings.Repeat("word ", W.Deltas)
	}
	var runs atomic.Int64
	one := func() {
		if got := run(ctx); got != want {
			log.Fatalf("final output %q", got)
		}
		runs.Add(1)
	}
	fan := func() {
		var wg sync.WaitGroup
		for range W.Fanout {
			wg.Go(one)
		}
		wg.Wait()
	}

	wall, cpu := batch(one, 0)
	switch W.Mode {
	case "fanout":
		wall, cpu = batch(fan, 0)
	case "threads":
		// Two goroutines share the agent; the figure is per run, over both.
		pair := func() {
			var wg sync.WaitGroup
			for range 2 {
				wg.Go(func() {
					for range pairRuns {
						one()
					}
				})
			}
			wg.Wait()
		}
		wall, cpu = best(pair)
		wall, cpu = wall/(2*pairRuns), cpu/(2*pairRuns)
	case "loop":
		wall, cpu = best(one)
	}
	if n := runs.Load(); toolCalls.Load() != n*int64(W.Steps) || deltas.Load() != n*int64(W.Deltas) {
		log.Fatalf("%d runs made %d tool calls and %d deltas", n, toolCalls.Load(), deltas.Load())
	}
	_, hwm, _ := strings.Cut(string(Must(os.ReadFile("/proc/self/status"))), "VmHWM:")
	fmt.Println(wall, cpu, strings.Fields(hwm)[0])
}

// best warms up, and gives the lowest mean of five batches.
func best(f func()) (wall, cpu float64) {
	d := time.Duration(W.Seconds * float64(time.Second))
	batch(f, 2*d)
	wall, cpu = math.Inf(1), math.Inf(1)
	for range 5 {
		w, c := batch(f, d)
		wall, cpu = min(wall, w), min(cpu, c)
	}
	return wall, cpu
}

// batch calls f at least once and for at least d; it returns µs per call.
func batch(f func(), d time.Duration) (wall, cpu float64) {
	n, c0, t0 := 0.0, cpuMicros(), time.Now()
	for ; n == 0 || time.Since(t0) < d; n++ {
		f()
	}
	return time.Since(t0).Seconds() * 1e6 / n, (cpuMicros() - c0) / n
}

func cpuMicros() float64 {
	var r syscall.Rusage
	syscall.Getrusage(syscall.RUSAGE_SELF, &r)
	return float64(r.Utime.Nano()+r.Stime.Nano()) / 1e3
}
