package responses

import (
	"cmp"
	"strconv"

	"github.com/libpraxo/libpraxo/core/wire"
	"github.com/libpraxo/libpraxo/internal/provider"
)

// reader reads a response or its events. A stream sends an item up to three times (in deltas, when it is
// done, and in the final response), and servers leave out any of these, so each piece is taken once.
type reader struct {
	turn     *provider.Turn
	items    []*item
	known    map[provider.Value]*item // by output index, id and call id
	reasoned bool                     // reasoning goes back, and with it the ids of the other items
	summary  provider.Value           // the index of the latest reasoning delta
	refusal  provider.Text
}

// item is an element of the output.
type item struct {
	kind      string
	streamed  bool // its text has been taken
	done      bool
	id, phase provider.Value
	call      *provider.Call
	resend    string // a reasoning item, as it goes back
}

func newReader(turn *provider.Turn) provider.Reader {
	return &reader{turn: turn, known: map[provider.Value]*item{}}
}

func (r *reader) Event(event provider.Value) error {
	fields := event.Fields()
	if err := provider.ErrorField(fields.Get("error")); err != nil {
		return err
	}
	index, id, delta := fields.Get("output_index"), fields.Get("item_id"), fields.Get("delta")
	switch kind := fields.Get("type").Text(); kind {
	case "response.output_text.delta":
		r.continued("message", index, id, delta)
		r.turn.AddText(delta)
	case "response.reasoning_text.delta", "response.reasoning_summary_text.delta":
		r.continued("reasoning", index, id, delta)
		if summary := fields.Get("summary_index"); summary != r.summary {
			r.turn.BreakReasoning()
			r.summary = summary
		}
		r.turn.AddReasoning(delta)
	case "response.function_call_arguments.delta":
		r.turn.AddArguments(r.continued("function_call", index, id, delta).call, delta)
	case "response.function_call_arguments.done":
		r.arguments(r.continued("function_call", index, id, ""), fields.Get("arguments"))
	case "response.refusal.delta":
		r.turn.Charge(len(r.refusal.Add(delta)))
	case "response.output_item.added":
		output := fields.Get("item")
		r.open(output.Get("type").Text(), index, output.Get("id"), output)
	case "response.output_item.done":
		output := fields.Get("item")
		if id := output.Get("id"); index != "" && r.known[index] == nil && r.known[id] == nil {
			r.open(output.Get("type").Text(), index, id, output)
		}
		r.done(r.find(index, output), output)
	case "response.completed", "response.incomplete", "response.failed":
		r.turn.Ended = true
		return r.finish(fields.Get("response"), kind[len("response."):])
	case "error":
		return provider.Reported(event)
	}
	return nil
}

func (r *reader) Whole(response provider.Value) error { return r.finish(response, "completed") }

// finish takes the final response. status stands in for one that it may lack.
func (r *reader) finish(response provider.Value, status string) error {
	r.turn.Usage = provider.OpenAIUsage(response.Get("usage"))
	if err := provider.ErrorField(response.Get("error")); err != nil {
		return err
	}
	announced, place := len(r.items) > 0, 0
	for output := range response.Get("output").Elements() {
		if index := provider.Value(strconv.Itoa(place)); announced {
			r.done(r.find(index, output), output)
		} else {
			r.done(r.open(output.Get("type").Text(), index, "", output), output)
		}
		place++
	}
	if status == "completed" {
		status = cmp.Or(response.Get("status").Text(), status)
	}
	for _, it := range r.items {
		if it.call != nil {
			it.call.Extra = wire.JSON(r.extra(it))
		}
	}
	switch reason := response.Get("incomplete_details", "reason").Text(); {
	case r.refusal.String() != "" || reason == "content_filter":
		return provider.Refused(cmp.Or(r.refusal.String(), reason))
	case status == "incomplete" && provider.Mentions(reason, "context"):
		return provider.Overflowed(reason)
	case status == "incomplete":
		r.turn.Finish = wire.FinishLength
	case status == "completed":
		r.turn.Finish, r.turn.Stopped = wire.FinishStop, response.Get("output").IsArray()
	default:
		return provider.Broken("the response's status is " + status)
	}
	return nil
}

// continued gives the item that a delta belongs to.
func (r *reader) continued(kind string, index, id, delta provider.Value) *item {
	it := cmp.Or(r.known[id], r.known[index])
	if it == nil && index == "" && len(r.items) > 0 {
		it = r.items[len(r.items)-1]
	}
	if it == nil || it.kind != kind {
		it = r.open(kind, index, id, "")
	}
	it.streamed = it.streamed || len(delta) > len(`""`)
	return it
}

// find gives the item that a complete one was announced as, or a new one. Its index counts only when its ids
// are unknown, since a final response may leave items out; but calls that share an id differ in index alone.
func (r *reader) find(index, output provider.Value) *item {
	kind, id, callID := output.Get("type").Text(), output.Get("id"), output.Get("call_id")
	it := cmp.Or(r.known[id], r.known[callID])
	if placed := r.known[index]; placed != nil && (it == nil || placed.call != nil && placed.call.ID == callID.Text()) {
		it = placed
	}
	if it == nil && index == "" && len(r.items) > 0 && !r.items[len(r.items)-1].done {
		it = r.items[len(r.items)-1]
	}
	if it == nil || it.kind != kind {
		return r.open(kind, index, id, output)
	}
	return it
}

func (r *reader) open(kind string, index, id, output provider.Value) *item {
	it := &item{kind: kind, id: output.Get("id"), phase: output.Get("phase")}
	r.known[cmp.Or(index, provider.Value(strconv.Itoa(len(r.items))))] = it
	for _, key := range []provider.Value{id, output.Get("call_id")} {
		if key != "" {
			r.known[key] = it
		}
	}
	r.items = append(r.items, it)
	r.turn.Charge(provider.PartCost + len(index) + len(id) + len(output))
	switch kind {
	case "message":
		r.turn.OpenText(func() string { return r.extra(it) })
		r.turn.BreakText()
	case "function_call":
		it.call = r.turn.OpenCall(output.Get("call_id").Text(), output.Get("name").Text())
	case "reasoning":
		r.turn.OpenOpaque(func() string { return it.resend })
		r.turn.BreakReasoning()
	}
	return it
}

// extra gives the members of a message or call that go back with it, or "".
func (r *reader) extra(it *item) string {
	var extra provider.Object
	if r.reasoned {
		extra.Set("id", string(it.id))
	}
	if extra.Set("phase", string(it.phase)); extra == nil {
		return ""
	}
	return extra.String()
}

// done takes a complete item.
func (r *reader) done(it *item, output provider.Value) {
	it.id, it.phase = cmp.Or(it.id, output.Get("id")), cmp.Or(it.phase, output.Get("phase"))
	switch it.kind {
	case "function_call":
		it.call.ID = cmp.Or(it.call.ID, output.Get("call_id").Text())
		it.call.Name = cmp.Or(it.call.Name, output.Get("name").Text())
		it.call.Cut = output.Get("status") == `"incomplete"`
		r.arguments(it, output.Get("arguments"))
	case "message":
		for part := range output.Get("content").Elements() {
			if refusal := part.Get("refusal"); r.refusal.String() == "" {
				r.turn.Charge(len(r.refusal.Add(refusal)))
			}
			if !it.streamed {
				r.turn.AddText(part.Get("text"))
			}
		}
	case "reasoning":
		r.reasoning(it, output)
	}
	it.streamed, it.done = true, true
}

// arguments takes a call's whole arguments, which overrule its deltas.
func (r *reader) arguments(it *item, arguments provider.Value) {
	if len(arguments) > len(`""`) || arguments.IsObject() {
		r.turn.SetArguments(it.call, arguments)
	}
}

func (r *reader) reasoning(it *item, output provider.Value) {
	readable := false
	for _, key := range []string{"summary", "content"} {
		for part := range output.Get(key).Elements() {
			readable = readable || key == "content"
			if !it.streamed {
				r.turn.BreakReasoning()
				r.turn.AddReasoning(part.Get("text"))
			}
		}
	}
	// The final response encrypts the item anew, and it is the one from the item's own end that is to go back.
	if it.resend != "" && (output.Get("encrypted_content").Text() == "" || provider.Value(it.resend).Get("encrypted_content").Text() != "") {
		return
	}
	// Nothing is stored, so an item with nothing but its id could not be found again.
	if readable || output.Get("encrypted_content").Text() != "" {
		var resend provider.Object
		resend.Take(output, "type", "id", "encrypted_content", "content", "format")
		resend.Set("summary", string(cmp.Or(output.Get("summary"), "[]")))
		r.turn.Charge(-len(it.resend))
		it.resend, r.reasoned = resend.String(), true
		r.turn.Charge(len(it.resend))
	}
}
