package provider

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/core/wire"
)

// target is one model at one server.
type target struct {
	Model  string
	Origin string // is stored with its turns, to recognise them later
	Quirks Quirks

	protocol            *Protocol
	wholeURL, streamURL url.URL
	memoKey             any     // equal for targets that encode a message alike
	forTools            *target // for requests with tools, if they take another protocol
}

func (m *model) newTarget(name string, quirks Quirks) *target {
	t := m.targetOf(&m.protocol, name, quirks)
	if quirks.Detected.UseToolsProtocol {
		t.forTools = m.targetOf(m.config.ToolsProtocol, name, quirks)
	}
	return t
}

func (m *model) targetOf(protocol *Protocol, name string, quirks Quirks) *target {
	t := &target{Model: name, Quirks: quirks, protocol: protocol, wholeURL: m.base, streamURL: m.base}
	protocol.Route(&t.wholeURL, name, false)
	protocol.Route(&t.streamURL, name, true)
	t.Origin = protocol.Name + " " + strings.ToLower(m.base.Host)
	if !protocol.SortsReasoning || vendorAt(&m.base).name != protocol.Name {
		t.Origin += " " + name
	}
	t.memoKey = styleKey(fmt.Sprintln(t.Origin, t.Quirks.ReasoningField, On(t.Quirks.SystemFirst), On(t.Quirks.ThoughtSignatures), t.Quirks.Detected.unsigned))
	return t
}

// Keys of what this package keeps in a wire.Memo.
type (
	styleKey   string
	variantKey struct {
		style  any
		labels string
	}
	toolsKey struct {
		protocol           string
		noPatterns, strict bool
	}
	namesKey  struct{}
	systemKey struct{}
)

// Request is a call of the model, with the configuration's defaults applied and its names translated.
type Request struct {
	*target
	Config      *Config
	Stream      bool
	Temperature *float64
	ToolChoice  string // empty when there are no tools
	ForcedTool  string // with the choice "required": the one tool to call, if any
	Format      *wire.ResponseFormat
	CacheHint   *wire.CacheHint
	CacheTTL    string

	// Items is the conversation. The first Leading of them are system messages.
	Items   []Item
	Leading int
	// Prefix, if Encode sets it, gives a digest of all that was sent, to be kept with the reply.
	Prefix func() string
	// Instruction asks for Format in words. System gives it after the leading messages.
	Instruction string

	downgrades
	tools           *wire.Tools
	names           *names
	nativeFormat    bool   // the server is to enforce Format
	arrayFormat     bool   // and its root is an array, which not every server takes
	formatShape     *shape // of a Format that was closed
	lacksChosenTool bool   // the tool that the configuration demands is not on offer
	textBytes       int
	warning         string // what the host loses by a quirk that was just detected
	files           []sentFiles
}

func (m *model) newRequest(call *wire.Request, t *target, downgraded downgrades, stream bool) (*Request, error) {
	if t.forTools != nil && len(call.Tools.List()) > 0 {
		t = t.forTools
	}
	r := &Request{
		target: t, Config: &m.config, downgrades: downgraded, Stream: stream,
		Temperature: cmp.Or(call.Temperature, m.config.Temperature),
		Format:      call.ResponseFormat, CacheHint: call.CacheHint,
	}
	if m.config.Cache != nil {
		r.CacheTTL = m.config.Cache.TTL
	}
	if call.CacheHint != nil {
		r.CacheTTL = cmp.Or(call.CacheHint.TTL, r.CacheTTL)
	}
	if len(call.Tools.List()) > 0 {
		r.tools, r.names = call.Tools, namesOf(call.Tools)
		r.chooseTool(call)
	}
	r.formatInPrompt = r.formatInPrompt || r.Format != nil && m.refused.has(r.formatDigest)
	r.loose = r.loose || r.Config.Strict && m.refused.has(r.strictDigest)
	entries, err := r.prepareFiles(call.Messages, call.Sent)
	if err != nil {
		return nil, err
	}
	return r, r.label(entries)
}

// Caches reports whether a server that has to be asked is to cache the prompt.
func (r *Request) Caches() bool { return r.Config.Cache != nil || r.CacheHint != nil }

// EndsCachedPrefix reports whether item i is to have a cache mark.
func (r *Request) EndsCachedPrefix(i int) bool {
	return r.Caches() && (i == len(r.Items)-1 || r.CacheHint != nil && i == r.CacheHint.StablePrefix-1)
}

// WithCacheMark makes the last of some blocks the end of a prefix in Claude's cache.
func (r *Request) WithCacheMark(blocks string) string {
	control := Object{{"type", `"ephemeral"`}}
	if r.CacheTTL == "5m" || r.CacheTTL == "1h" {
		control.SetText("ttl", r.CacheTTL)
	}
	return blocks[:len(blocks)-1] + `,"cache_control":` + control.String() + "}"
}

// NativeFormat reports whether the request has a Format that the server is to enforce, and else asks for
// it in the system prompt. withTools says whether the protocol's servers can do that and still call tools.
func (r *Request) NativeFormat(withTools bool) bool {
	if r.Format == nil {
		return false
	}
	if r.Format.OrText { // a server that enforces JSON would forbid the plain text
		r.Instruction, r.nativeFormat = "Give your final answer as plain text. If it is one of the other things that "+
			"this JSON Schema describes, give only that JSON instead: "+string(r.Format.Schema), false
		return false
	}
	mode := r.Quirks.StructuredOutput
	if !r.formatInPrompt && (mode == "native" || mode != "prompt" && (r.tools == nil || r.ToolChoice == "none" || mode == "" && withTools)) {
		r.nativeFormat = true
		return true
	}
	r.AskForFormat()
	return false
}

// AskForFormat adds an instruction to follow Format to what System gives.
func (r *Request) AskForFormat() {
	r.Instruction, r.nativeFormat = "Give your final answer as JSON and nothing else.", false
	if r.Format.Schema != "" {
		r.Instruction += " It must match this JSON Schema: " + string(r.Format.Schema)
	}
}

// RepeatFormat asks in the system prompt too for a Format that is sent natively, unless the server is known to enforce it.
func (r *Request) RepeatFormat() {
	if r.Quirks.Like == "" && r.Quirks.StructuredOutput != "native" {
		r.AskForFormat()
		r.nativeFormat = true
	}
}

// System gives the leading system messages as one JSON string, or "" if they say nothing.
func (r *Request) System() string {
	var texts []string
	keep := func(quoted string) {
		if quoted != `""` {
			texts = append(texts, quoted[1:len(quoted)-1])
		}
	}
	for _, item := range r.Items[:r.Leading] {
		keep(wire.Memoize(&item.Memo, systemKey{}, func() string { return jsontext.Quote(PlainText(&item.Message)) }))
	}
	if r.Instruction != "" {
		keep(jsontext.Quote(r.Instruction))
	}
	if texts == nil {
		return ""
	}
	return `"` + strings.Join(texts, `\n\n`) + `"`
}

// encoding is what an adapter made of an entry, under the labels that it had then.
type encoding[T any] struct {
	labels []Label
	value  T
}

// Encoded gives encode(r, item), which is worked out once for an entry.
func Encoded[T any](r *Request, item Item, encode func(*Request, Item) T) T {
	derive := func() *encoding[T] { return &encoding[T]{slices.Clone(item.Labels), encode(r, item)} }
	kept := wire.Memoize(&item.Memo, r.memoKey, derive)
	if !slices.Equal(kept.labels, item.Labels) { // the entry is in another conversation now
		kept = wire.Memoize(&item.Memo, variantKey{r.memoKey, fmt.Sprintf("%#v", item.Labels)}, derive)
	}
	return kept.value
}
