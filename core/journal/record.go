package journal

import (
	"strings"
	"time"

	json "github.com/goccy/go-json"

	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/core/wire"
)

// Version is the format of the records that this release writes.
const Version = 2

// Kind says what a record records. Each lists the fields that it uses.
type Kind string

// The kinds of record.
const (
	Start    Kind = "start"    // RunID, Session, History, Message (the prompt), Options, Submitted, Origin, Attempt; a subagent's Name and Sheds
	Labels   Kind = "labels"   // Labels that come with the session or the options, Basis, History, Salt
	Recall   Kind = "recall"   // Message: recalled memory, if there was any; its Labels
	Hook     Kind = "hook"     // Name (the point), Decision, Value, Reason, Model, Secret, Above, Sent, Error
	Decision Kind = "decision" // Name, Arguments, Effect, Rule, Reason, Hint, ByTool; Model, Risk, Labels, Facts, Sums as read. Call is 0 for a model call
	Answer   Kind = "answer"   // Name (of the model), Model, Message, Usage, Estimated, FinishReason, Charges, Dropped, Held
	Spent    Kind = "spent"    // Model, Usage and Charges of a model call that failed
	Overflow Kind = "overflow" // MaxTokens: the context budget to try, since a server found the request too long
	Summary  Kind = "summary"  // Text, History (how many messages it covers), Model, Usage, Estimated, Charges
	Request  Kind = "request"  // PendingID, Unknown, Name, Arguments, Rule, Reason, Text (why the last edit is void)
	Approval Kind = "approval" // PendingID, Decision, By, Depth, Reason, Arguments (edit), Result (respond)
	Intent   Kind = "intent"   // Name, Arguments, Key, Labels, Charges: the tool is about to start. Dropped if it never did; then, without a Key, it withdraws the call's last intent
	Outcome  Kind = "outcome"  // Name, Message: what a tool gave, before hooks and facts have had it
	Result   Kind = "result"   // Name, Message, Facts, Error (if it ends the run), Text (a failure that does not), Final, Held
	Final    Kind = "final"    // Message: the answer that a final tool's result makes; Held, Hooks
	Repair   Kind = "repair"   // Text from a repairer, or Message, which shows the model its errors
	Sent     Kind = "sent"     // Sent, Text, Hooks, Key: a user's message for the running agent
	Interim  Kind = "interim"  // Message, as for an end: the answer has passed, but a sent message waits for another
	Joined   Kind = "joined"   // Sent, Text (as the hooks left it): the message joins the history
	Pause    Kind = "pause"
	Resume   Kind = "resume"
	End      Kind = "end" // Text (the output), Message, Error
)

// Record is one fact about a run, in the flat form that every kind has on disk. Inside the core each kind has a type
// of its own.
type Record struct {
	Version int       `json:"v"`
	Kind    Kind      `json:"kind"`
	At      time.Time `json:"at"`
	// Path is empty for the run itself. For a subagent it has "/STEP.CALL" for each call that led there.
	Path string `json:"path"`
	Step int    `json:"step"`
	Call int    `json:"call"` // within the step, from 1

	RunID   string           `json:"runId"`
	Session *wire.SessionRef `json:"session"`
	History int              `json:"history"` // the session's messages before the prompt, which are not copied here
	Options wire.JSON        `json:"options"`

	Submitted bool   `json:"submitted"` // the run was stored without being started
	Origin    string `json:"origin"`    // of a retry: the run that first had the prompt
	Attempt   int    `json:"attempt"`   // of a retry: which one it is, from 1
	Copied    bool   `json:"copied"`    // a retry has the record from the run that it goes on from

	Name         string      `json:"name"`
	Message      *wire.Entry `json:"message"`
	Usage        wire.Usage  `json:"usage"`
	Estimated    int64       `json:"estimated"` // tokens counted against the limit for want of a report
	FinishReason string      `json:"finishReason"`
	Dropped      bool        `json:"dropped"` // the message passed the token limit, and did not join the history

	MaxTokens int `json:"maxTokens"`

	Arguments wire.JSON `json:"arguments"`
	Key       string    `json:"key"`
	Effect    string    `json:"effect"`
	Rule      string    `json:"rule"`
	Reason    string    `json:"reason"`
	PendingID string    `json:"pendingId"`
	Unknown   bool      `json:"unknown"`
	Decision  string    `json:"decision"`
	By        string    `json:"by"`
	ByTool    bool      `json:"byTool"` // the tool itself requires approval
	Depth     int       `json:"depth"`  // of the subagent whose own approver decided
	Result    wire.JSON `json:"result"`

	Model   string      `json:"model"` // "provider:name"
	Risk    string      `json:"risk"`
	Hint    string      `json:"hint"`
	Labels  []string    `json:"labels"`
	Sheds   []string    `json:"sheds"`
	Facts   []wire.Fact `json:"facts"`
	Sums    []Sum       `json:"sums"`
	Charges []Sum       `json:"charges"`
	Basis   string      `json:"basis"`
	Salt    string      `json:"salt"`

	Value  wire.JSON `json:"value"`
	Final  bool      `json:"final"`  // the tool's result is the answer, unless it is an error
	Held   bool      `json:"held"`   // the answer joins the session only once it has passed the hooks
	Hooks  int       `json:"hooks"`  // how many must pass the prompt, the answer or the outcome
	Secret bool      `json:"secret"` // the value's model is kept without its secrets
	Above  int       `json:"above"`  // how many agents up the hook is
	Sent   int       `json:"sent"`   // which of the messages that the run was sent, from 1

	Text  string       `json:"text"`
	Error *fault.Error `json:"error"`
}

// AppendJSON appends the record, without its empty fields.
func (r *Record) AppendJSON(dst []byte) []byte {
	o := wire.Open(dst).Int("v", Version).String("kind", string(r.Kind)).Time("at", r.At).Text("path", r.Path).
		Count("step", int64(r.Step)).Count("call", int64(r.Call)).Text("runId", r.RunID)
	if r.Session != nil {
		o = r.Session.AddTo(wire.Open(o.Key("session"))).Close()
	}
	o = o.Count("history", int64(r.History)).Raw("options", r.Options).Flag("submitted", r.Submitted).Text("origin", r.Origin).
		Count("attempt", int64(r.Attempt)).Flag("copied", r.Copied).Text("name", r.Name)
	if r.Message != nil {
		o = r.Message.AppendJSON(o.Key("message"))
	}
	if r.Usage != (wire.Usage{}) || r.Kind == Answer || r.Kind == Summary { // a store finds model calls by this key
		o = r.Usage.AppendJSON(o.Key("usage"))
	}
	o = o.Count("estimated", r.Estimated).Text("finishReason", r.FinishReason).Flag("dropped", r.Dropped).Count("maxTokens", int64(r.MaxTokens)).
		Raw("arguments", r.Arguments).Text("key", r.Key).Text("effect", r.Effect).Text("rule", r.Rule).Flag("byTool", r.ByTool).
		Text("pendingId", r.PendingID).Flag("unknown", r.Unknown).Text("decision", r.Decision).Text("by", r.By).Count("depth", int64(r.Depth)).
		Text("reason", r.Reason).Raw("result", r.Result).Text("text", r.Text)
	o = o.Text("model", r.Model).Text("risk", r.Risk).Text("hint", r.Hint).Strings("labels", r.Labels).Strings("sheds", r.Sheds).
		Text("basis", r.Basis).Text("salt", r.Salt).Raw("value", r.Value).Flag("final", r.Final).Flag("held", r.Held).
		Count("hooks", int64(r.Hooks)).Flag("secret", r.Secret).Count("above", int64(r.Above)).Count("sent", int64(r.Sent))
	o = wire.Items(wire.Items(wire.Items(o, "facts", r.Facts, wire.Fact.AppendJSON), "sums", r.Sums, Sum.AppendJSON), "charges", r.Charges, Sum.AppendJSON)
	if r.Error != nil {
		o = wire.Open(o.Key("error")).String("code", r.Error.Code).String("message", r.Error.Message).Close()
	}
	return o.Close()
}

// Stored are the limits for reading back what we wrote: whatever a run accepted must open again.
var Stored = jsontext.Limits{Bytes: 1 << 40, Depth: 10000}

// Decode reads stored lines. It does not verify them.
func Decode(lines []Line) ([]Record, error) {
	records := make([]Record, len(lines))
	for i, line := range lines {
		err := json.Unmarshal([]byte(line.Record), &records[i])
		if version := records[i].Version; version > Version {
			return nil, fault.New(fault.StoreFormat, "record %d has format %d; this release reads format %d", line.Seq, version, Version)
		}
		if err != nil {
			return nil, fault.Wrap(err, fault.JournalCorrupt, "record %d cannot be read", line.Seq)
		}
		if records[i].Version == 1 {
			upgrade(&records[i])
		}
	}
	return records, nil
}

// upgrade moves into fields what format 1 said in the text of others.
func upgrade(r *Record) {
	if by, marked := strings.CutPrefix(r.By, "subagent:"); marked && r.Path != "" {
		r.By, r.Depth = by, strings.Count(r.Path, "/")
	}
	r.ByTool = r.Kind == Decision && r.Rule == "requiresApproval"
}
