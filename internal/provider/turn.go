package provider

import (
	"cmp"
	"slices"

	json "github.com/goccy/go-json"

	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/core/wire"
)

// Turn gathers one reply, as a Reader finds its pieces, and passes its deltas on.
type Turn struct {
	Usage wire.Usage
	// Finish is wire.FinishStop or wire.FinishLength once the server has said that the turn is complete.
	Finish string
	// Ended says that nothing of use can follow.
	Ended bool
	// ReasoningField is kept in the Layout.
	ReasoningField string
	// KeepIDs asks for a Layout whenever there are calls, to know which ids are the server's.
	KeepIDs bool

	request         *Request
	stream          core.Stream // nil while the reply is not known to be a stream
	streamErr       error       // the first that the stream gave
	emitted         bool
	text, reasoning Text
	parts           []turnPart
	textOpen        bool // the last part takes further text
	size            int  // bytes held
}

// turnPart is a Part in the making.
type turnPart struct {
	Part
	call  *Call
	extra func() string // gives Extra once the turn is complete
}

// PartCost is what a part counts against the size limit, beyond its text.
const PartCost = 256

// Hold counts bytes that a Reader keeps against the reply's size limit.
func (t *Turn) Hold(bytes int) { t.size += bytes }

func (t *Turn) open(part turnPart) {
	t.parts, t.textOpen = append(t.parts, part), part.Kind == TextPart
	t.Hold(PartCost + len(part.Extra))
}

// OpenText begins a new text part, with the members that the server must see on it again.
func (t *Turn) OpenText(extra string) {
	t.open(turnPart{Part: Part{Kind: TextPart, Extra: wire.JSON(extra)}})
}

// CloseText makes the next text begin a new part.
func (t *Turn) CloseText() { t.textOpen = false }

// AddText appends a JSON string to the answer.
func (t *Turn) AddText(delta Value) { t.emitText(t.text.Add(delta)) }

func (t *Turn) emitText(text string) {
	if text == "" {
		return
	}
	if !t.textOpen {
		t.OpenText("")
	}
	t.parts[len(t.parts)-1].Bytes += len(text)
	if t.passes(text) {
		t.streamErr = t.stream.Text(text)
	}
}

// AddReasoning appends a JSON string to the readable reasoning.
func (t *Turn) AddReasoning(delta Value) { t.emitReasoning(t.reasoning.Add(delta)) }

func (t *Turn) emitReasoning(text string) {
	if text != "" && t.passes(text) {
		t.streamErr = t.stream.Reasoning(text)
	}
}

// Reasoned reports whether there has been readable reasoning.
func (t *Turn) Reasoned() bool { return t.reasoning.String() != "" }

// passes counts a delta, and reports whether it is to go to the stream.
func (t *Turn) passes(delta string) bool {
	t.Hold(len(delta))
	t.emitted = t.stream != nil
	return t.emitted && t.streamErr == nil
}

// OpenCall begins a call.
func (t *Turn) OpenCall(id, name string) *Call {
	call := &Call{ID: id, Name: name}
	t.open(turnPart{Part: Part{Kind: CallPart}, call: call})
	t.Hold(len(id) + len(name))
	return call
}

// AddArguments gives a call a piece of its arguments' text as a JSON string, or all of them as an object.
func (t *Turn) AddArguments(call *Call, arguments Value) {
	before := len(call.Text())
	call.add(arguments)
	t.Hold(len(call.Text()) - before)
}

// SetArguments is AddArguments in place of all that came before.
func (t *Turn) SetArguments(call *Call, arguments Value) {
	t.Hold(-len(call.Text()))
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
	if t.streamErr != nil {
		return nil, t.streamErr
	}
	response := &wire.Response{FinishReason: t.Finish, UsageMissing: t.Usage == wire.Usage{}}
	message := &response.Message
	message.Role, message.Content, message.Reasoning = wire.Assistant, t.text.String(), t.reasoning.String()
	var err error
	if message.ToolCalls, err = t.calls(limits); err != nil {
		return nil, err
	}
	switch {
	case len(message.ToolCalls) > 0:
		response.FinishReason = wire.FinishToolCalls
	case message.Content == "" && t.Finish == wire.FinishLength:
		return nil, &failure{code: fault.Model, message: "the output token limit was reached before any answer"}
	case message.Content == "":
		return nil, Broken("the turn has no text and no tool call; the prompt may be too long for the server")
	}
	message.Provider, err = t.providerData(message)
	return response, err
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
			return nil, &failure{code: fault.ModelStream, message: "the output token limit cut off the call of " + call.Name}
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
			id = newID()
		}
		taken[id] = true
		arguments, invalid := call.read(limits)
		calls = append(calls, wire.ToolCall{ID: id, Name: name, Arguments: arguments, Invalid: invalid})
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
