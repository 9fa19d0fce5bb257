package provider

import (
	"cmp"
	"crypto/rand"
	"slices"
	"strings"

	json "github.com/goccy/go-json"

	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/core/think"
	"github.com/libpraxo/libpraxo/core/toolcall"
	"github.com/libpraxo/libpraxo/core/wire"
)

// Turn gathers one reply, as a Reader finds its pieces, and passes its deltas on.
type Turn struct {
	Usage wire.Usage
	// Finish is wire.FinishStop or wire.FinishLength once the server has said that the turn is complete.
	Finish string
	// Stopped says that the model ended the turn by itself, and AtStop that it did so at a stop sequence.
	Stopped, AtStop bool
	// Failure fails the turn once its counts have been read.
	Failure error
	// Provisional says that Usage is a first count, and Counted that it came as the stream's last event,
	// which stands in for a Finish before [DONE].
	Provisional, Counted bool
	// Verbatim says that think tags in the text are what the prompt asked for, and no reasoning.
	Verbatim bool
	// Ended says that nothing of use can follow.
	Ended bool
	// ReasoningField is kept in the Layout.
	ReasoningField string
	// KeepIDs asks for a Layout whenever there are calls, to know which ids are the server's.
	KeepIDs bool

	request                   *Request
	deltas                    deltas
	cut                       bool // the stream broke off before its final counts
	textBreak, reasoningBreak bool // the next text begins a paragraph
	text, reasoning           Text
	parts                     []turnPart
	textOpen                  bool // the last part takes further text
	size                      int  // bytes held
}

// turnPart is a Part that is still being read.
type turnPart struct {
	Part
	call  *Call
	extra func() string // gives Extra once the turn is complete
}

// PartCost is what a part counts against the size limit, beyond its text.
const PartCost = 256

// Charge counts bytes that a Reader keeps against the reply's size limit.
func (t *Turn) Charge(bytes int) { t.size += bytes }

func (t *Turn) open(part turnPart) {
	t.parts, t.textOpen = append(t.parts, part), part.Kind == TextPart
	t.Charge(PartCost + len(part.Extra))
}

// OpenText begins a new text part. extra, if not nil, is called when the turn is complete, and gives the members
// that the server must see on it again.
func (t *Turn) OpenText(extra func() string) {
	t.open(turnPart{Part: Part{Kind: TextPart}, extra: extra})
}

// CloseText makes the next text begin a new part.
func (t *Turn) CloseText() { t.textOpen = false }

const paragraph = "\n\n"

// BreakText puts a blank line between the answer so far and the part that has just been opened.
func (t *Turn) BreakText() { t.textBreak = t.text.String() != "" }

// BreakReasoning puts a blank line between the reasoning so far and any more.
func (t *Turn) BreakReasoning() { t.reasoningBreak = t.Reasoned() }

// AddText appends a JSON string to the answer.
func (t *Turn) AddText(delta Value) {
	if t.textBreak && len(delta) > len(`""`) {
		t.textBreak = false
		t.emitText(t.text.write(paragraph))
		if part := &t.parts[len(t.parts)-1]; part.Bytes == len(paragraph) {
			part.Gap, part.Bytes = part.Bytes, 0
		}
	}
	t.emitText(t.text.Add(delta))
}

func (t *Turn) emitText(text string) {
	if text == "" {
		return
	}
	if !t.textOpen {
		t.OpenText(nil)
	}
	t.parts[len(t.parts)-1].Bytes += len(text)
	if t.Charge(len(text)); t.Verbatim {
		t.deltas.send("", text)
	} else if t.deltas.write(t.text.String(), text) {
		t.deltas.correct(t.split())
	}
}

// AddReasoning appends a JSON string to the readable reasoning.
func (t *Turn) AddReasoning(delta Value) {
	if len(delta) <= len(`""`) {
		return
	}
	if t.reasoningBreak {
		t.reasoningBreak = false
		t.emitReasoning(t.reasoning.write(paragraph))
	}
	t.emitReasoning(t.reasoning.Add(delta))
}

func (t *Turn) emitReasoning(text string) {
	t.Charge(len(text))
	t.deltas.send(text, "")
}

// Reasoned reports whether there has been readable reasoning.
func (t *Turn) Reasoned() bool { return t.reasoning.String() != "" }

// split gives the reasoning and the answer so far, with the text's think blocks among the reasoning.
func (t *Turn) split() (reasoning, answer string) {
	if t.Verbatim {
		return t.reasoning.String(), t.text.String()
	}
	thought, answer := think.Split(t.text.String())
	if thought != "" && t.Reasoned() {
		thought = paragraph + thought
	}
	return t.reasoning.String() + thought, answer
}

// OpenCall begins a call.
func (t *Turn) OpenCall(id, name string) *Call {
	call := &Call{ID: id, Name: name}
	t.open(turnPart{Part: Part{Kind: CallPart}, call: call})
	t.Charge(len(id) + len(name))
	return call
}

// AddArguments gives a call a piece of its arguments' text as a JSON string, or all of them as an object.
func (t *Turn) AddArguments(call *Call, arguments Value) {
	before := len(call.Text())
	call.add(arguments)
	t.Charge(len(call.Text()) - before)
}

// SetArguments is AddArguments in place of all that came before.
func (t *Turn) SetArguments(call *Call, arguments Value) {
	t.Charge(-len(call.Text()))
	*call = Call{ID: call.ID, Name: call.Name, Extra: call.Extra, Cut: call.Cut}
	t.AddArguments(call, arguments)
}

// OpenOpaque keeps a place for something that the server must see again. extra is called when the turn is
// complete, and gives an object, or "" to give the place up.
func (t *Turn) OpenOpaque(extra func() string) {
	t.open(turnPart{Part: Part{Kind: OpaquePart}, extra: extra})
}

// Declared reports whether a name that the server wrote is a tool's.
func (t *Turn) Declared(name string) bool {
	_, declared := t.request.names.inward(name)
	return declared
}

// response gives the complete turn, or why it cannot be accepted.
func (t *Turn) response(limits jsontext.Limits) (*wire.Response, error) {
	t.emitText(t.text.flush())
	t.emitReasoning(t.reasoning.flush())
	response := &wire.Response{FinishReason: t.Finish, UsageMissing: !t.cut && t.Usage == wire.Usage{}}
	response.Truncated = t.request.truncated(t.Usage) || t.filledContext()
	message := &response.Message
	message.Role = wire.Assistant
	message.Reasoning, message.Content = t.split()
	message.Content = t.request.restoreAnswer(message.Content)
	t.deltas.correct(message.Reasoning, message.Content)
	if err := cmp.Or(t.deltas.err, t.Failure); err != nil {
		return nil, err
	}
	var err error
	if message.ToolCalls, err = t.calls(limits); err != nil {
		return nil, err
	}
	switch {
	case len(message.ToolCalls) > 0:
		response.FinishReason = wire.FinishToolCalls
	case message.Content == "" && t.Finish == wire.FinishLength:
		return nil, t.cutOff(fault.Model, "was reached before any answer")
	case message.Content == "" && !t.mayBeEmpty():
		return nil, Broken("the turn has no text and no tool call; the prompt may be too long for the server")
	}
	message.Provider, err = t.providerData(message)
	return response, err
}

// cutOff reports a turn that a token limit left unusable. A run recovers if that limit was the context's.
func (t *Turn) cutOff(code, what string) error {
	if t.filledContext() {
		return &failure{code: fault.ModelContextOverflow, message: "the end of the context " + what}
	}
	return &failure{code: code, message: "the output token limit " + what}
}

// warnOfTextCall points to textToolCalls if a final answer is the tagged markup of a call that the server did not parse.
func (t *Turn) warnOfTextCall(answer *wire.Message, stream core.Stream) {
	r := t.request
	if r.Config.TextToolCalls || r.tools == nil || r.ToolChoice == "none" || answer.ToolCalls != nil || !strings.ContainsAny(answer.Content, "<[") {
		return
	}
	calls, _ := toolcall.Extract(answer.Content, nil) // without tools, only tagged calls count
	if i := slices.IndexFunc(calls, func(call wire.ToolCall) bool { return t.Declared(call.Name) }); i >= 0 {
		stream.Warn("the model wrote a call of " + calls[i].Name + " as text, which was not run: set textToolCalls on the model to run such calls")
	}
}

// mayBeEmpty reports whether the model had a reason to say nothing. Otherwise that is a server's fault.
func (t *Turn) mayBeEmpty() bool {
	r := t.request
	afterResult := len(r.Items) > 0 && r.Items[len(r.Items)-1].Role == wire.Tool
	onlyThought := t.text.String() != "" && !think.Closes(t.text.String())
	return t.AtStop || t.Stopped && (len(r.Config.Stop) > 0 || !onlyThought && (afterResult || r.ToolChoice == "none"))
}

func (t *Turn) calls(limits jsontext.Limits) ([]wire.ToolCall, error) {
	var calls []wire.ToolCall
	taken := map[string]bool{"": true}
	for i := range t.parts {
		part := &t.parts[i]
		call := part.call
		if call == nil {
			continue
		}
		// Only text shows whether it is whole: a server that parses arguments also closes what was cut.
		if t.Finish == wire.FinishLength && (call.Unfinished() || i == len(t.parts)-1 && !call.begun) {
			return nil, t.cutOff(fault.ModelStream, "cut off the call of "+call.Name)
		}
		if call.Unfinished() {
			return nil, Broken("the call of " + call.Name + " is cut off")
		}
		name, _ := t.request.names.inward(cmp.Or(call.Name, kimiName(call.ID)))
		if name == "" {
			return nil, Broken("a tool call has no name")
		}
		id := call.ID
		part.NativeID, part.Extra = !taken[id], call.Extra
		for taken[id] {
			id = rand.Text()[:9] // 9 letters and digits, which every provider accepts
		}
		taken[id] = true
		arguments, invalid := call.read(limits)
		calls = append(calls, wire.ToolCall{ID: id, Name: name, Arguments: t.request.restoreArguments(name, arguments), Invalid: invalid})
	}
	return calls, nil
}

// providerData gives what the server must see again with the message, or nil if the message says it all.
func (t *Turn) providerData(message *wire.Message) (*wire.ProviderData, error) {
	needed := message.Reasoning != "" || slices.ContainsFunc(message.ToolCalls, func(call wire.ToolCall) bool {
		return t.KeepIDs || len(call.ID) > longestID
	})
	for i := range t.parts {
		part := &t.parts[i]
		if part.extra != nil {
			part.Extra = wire.JSON(part.extra())
		}
		if part.Extra != "" && !wellFormed(string(part.Extra)) {
			part.Extra = "" // it could be neither stored nor sent back
		}
		needed = needed || part.Extra != ""
	}
	if !needed {
		return nil, nil
	}
	layout := Layout{ReasoningField: t.ReasoningField, ReasoningSum: checksum(message.Reasoning)}
	for _, part := range t.parts {
		if part.Extra != "" || part.Bytes > 0 || part.Kind == CallPart {
			layout.Parts = append(layout.Parts, part.Part)
		}
	}
	if t.request.Prefix != nil {
		layout.Prefix = t.request.Prefix()
	}
	data, err := json.MarshalWithOption(layout, json.DisableHTMLEscape())
	return &wire.ProviderData{Origin: t.request.Origin, Data: wire.JSON(data)}, err
}
