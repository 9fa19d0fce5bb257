package provider_test

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"os"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf8"

	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/core/wire"
	"github.com/libpraxo/libpraxo/internal/provider"
)

// streamCase has the shape of the model-labelled cases in testdata/streams.json.
type streamCase struct {
	ID, Provider, Body string
	Expect             expectation
}

type expectation struct {
	Text, Reasoning string
	Calls           []wire.ToolCall // an empty ID stands for one that we made, and an Invalid for any reason
	Usage           *wire.Usage
	Error           bool
	Code            string
}

func streamCases(t testing.TB) []streamCase {
	text, err := os.ReadFile("testdata/streams.json")
	var file struct{ Cases []streamCase }
	if err := cmp.Or(err, json.Unmarshal(text, &file)); err != nil || len(file.Cases) == 0 {
		t.Fatalf("no cases: %v", err)
	}
	return append(append(file.Cases, chatCases()...), otherCases()...)
}

func (c streamCase) check(model core.Model) error {
	var stream recorder
	request := &wire.Request{Messages: wire.Entries(user("hi")), Tools: toolsNamed("add", "add_all", "now")}
	response, err := model.Generate(context.Background(), request, &stream)
	want := c.Expect
	if want.Error || want.Code != "" {
		if code := fault.Code(err); code == "" || code != cmp.Or(want.Code, code) || len(response.Message.ToolCalls) > 0 {
			return fmt.Errorf("got %+v, %v; want the error %s", response, err, want.Code)
		}
		return nil
	}
	if err != nil {
		return err
	}
	message := response.Message
	if message.Content != want.Text || stream.text.String() != want.Text || message.Reasoning != want.Reasoning ||
		stream.reasoning.String() != want.Reasoning || len(message.ToolCalls) != len(want.Calls) {
		return fmt.Errorf("got %+v, streamed as %q and %q", message, stream.text.String(), stream.reasoning.String())
	}
	if want.Reasoning != "" && message.Provider == nil {
		return fmt.Errorf("the reasoning has no origin")
	}
	taken := map[string]bool{"": true}
	for i, call := range message.ToolCalls {
		equal, _ := jsontext.Equal(string(call.Arguments), string(want.Calls[i].Arguments))
		if !equal || call.Name != want.Calls[i].Name || call.ID != cmp.Or(want.Calls[i].ID, call.ID) || taken[call.ID] ||
			(call.Invalid == "") != (want.Calls[i].Invalid == "") {
			return fmt.Errorf("call %d is %+v", i, call)
		}
		taken[call.ID] = true
	}
	usage := cmp.Or(want.Usage, &wire.Usage{})
	if response.UsageMissing != (want.Usage == nil) || response.Usage.InputTokens != usage.InputTokens || response.Usage.OutputTokens != usage.OutputTokens {
		return fmt.Errorf("the usage is %+v, missing: %v", response.Usage, response.UsageMissing)
	}
	return nil
}

// trickle is a connection that gives one byte for each read.
type trickle struct{ net.Conn }

func (c trickle) Read(p []byte) (int, error) { return iotest.OneByteReader(c.Conn).Read(p) }

func TestStreamsOverHTTPByteByByte(t *testing.T) {
	for _, c := range streamCases(t) {
		t.Run(c.ID, func(t *testing.T) {
			for _, end := range []string{"\n", "\r\n", "\r"} {
				body := strings.NewReplacer("\r\n", end, "\n", end).Replace(c.Body)
				model := serve(t, ok(body)).model(t, c.Provider, provider.Config{})
				provider.TransportOf(model).DialContext = func(_ context.Context, network, address string) (net.Conn, error) {
					conn, err := net.Dial(network, address)
					return trickle{conn}, err
				}
				if err := c.check(model); err != nil {
					t.Errorf("lines ending in %q: %v", end, err)
				}
			}
		})
	}
}

func TestStreamsCutInTwoAtEveryByte(t *testing.T) {
	for _, c := range streamCases(t) {
		cut := 0
		model := offline(t, c.Provider, jsontext.Limits{}, func() io.Reader {
			return io.MultiReader(strings.NewReader(c.Body[:cut]), strings.NewReader(c.Body[cut:]))
		})
		for ; cut < len(c.Body); cut++ {
			if err := c.check(model); err != nil {
				t.Errorf("%s cut at %d: %v", c.ID, cut, err)
				break
			}
		}
	}
}

// A stream that breaks off is an error, or else it had said all.
func TestStreamsThatEndEarly(t *testing.T) {
	for _, c := range streamCases(t) {
		end := 0
		model := offline(t, c.Provider, jsontext.Limits{}, func() io.Reader { return strings.NewReader(c.Body[:end]) })
		for ; end < len(c.Body) && !c.Expect.Error && c.Expect.Code == ""; end += 3 {
			response, err := model.Generate(context.Background(), chat(user("hi")), nil)
			if err == nil && (response.Message.Content != c.Expect.Text || len(response.Message.ToolCalls) != len(c.Expect.Calls)) {
				t.Fatalf("%s ended at %d gives %+v", c.ID, end, response.Message)
			}
		}
	}
}

// Whatever a server sends gives a coded error, or a message that can be stored and sent back.
func FuzzReply(f *testing.F) {
	for _, c := range streamCases(f) {
		f.Add(c.Body)
	}
	for _, name := range providers {
		f.Add(answers[name])
	}
	f.Fuzz(func(t *testing.T, body string) {
		for _, name := range providers {
			model := offline(t, name, jsontext.Limits{}, func() io.Reader { return strings.NewReader(body) })
			response, err := model.Generate(context.Background(), chat(user("hi")), &recorder{})
			if err != nil {
				if fault.Code(err) == "" || !utf8.ValidString(err.Error()) {
					t.Fatalf("%s: %q", name, err)
				}
				continue
			}
			message := response.Message
			history := []wire.Message{user("hi"), exported(t, message)}
			texts := message.Content + " " + message.Reasoning
			for _, call := range message.ToolCalls {
				history, texts = append(history, result(call.ID, "1")), texts+" "+call.ID+" "+call.Name+" "+call.Invalid
			}
			stored, err := json.Marshal(message)
			if err != nil || jsontext.Check(string(stored)) != nil || !utf8.ValidString(texts) {
				t.Fatalf("%s: %+v", name, message)
			}
			if _, err := model.Generate(context.Background(), chat(history...), nil); err != nil {
				t.Fatalf("%s: %v", name, err)
			}
		}
	})
}
