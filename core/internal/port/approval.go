package port

import (
	"context"

	"github.com/libpraxo/libpraxo/core/wire"
)

// Approver decides on a call that needs approval.
type Approver interface {
	Approve(ctx context.Context, pending *Pending) (Verdict, error)
}

// Kinds of Pending.
const (
	PendingApproval = "approval"
	PendingUnknown  = "outcome_unknown" // the call started, and a crash cut it off
	PendingQuestion = "question"        // the running call asks its Reason, and Arguments is the schema of the answer
)

// Pending is a call that awaits a verdict.
type Pending struct {
	ID        string    `json:"id"`
	Kind      string    `json:"kind"`
	Name      string    `json:"name"`
	Arguments wire.JSON `json:"arguments"`
	Rule      string    `json:"rule,omitempty"`
	Reason    string    `json:"reason,omitempty"`

	RunID   string          `json:"-"`
	Session wire.SessionRef `json:"-"`
}

// AppendJSON appends the pending call.
func (p Pending) AppendJSON(dst []byte) []byte {
	return wire.Open(dst).String("id", p.ID).String("kind", p.Kind).String("name", p.Name).
		Raw("arguments", p.Arguments).Text("rule", p.Rule).Text("reason", p.Reason).Close()
}

// The decisions of a Verdict.
const (
	Approve = "approve"
	Edit    = "edit" // run with other arguments, which pass the schema and the policies again
	Reject  = "reject"
	Respond = "respond" // give a result in the tool's place
	Retry   = "retry"   // run again a call whose outcome is unknown
)

// Verdict is a person's decision on a pending call.
type Verdict struct {
	Decision  string    `json:"decision"`
	Arguments wire.JSON `json:"arguments" wire:"object"` // Edit
	Result    wire.JSON `json:"result"`                  // Respond
	By        string    `json:"by"`
	Reason    string    `json:"reason"`
}

// PendingJSON gives pending calls as a JSON array.
func PendingJSON(pending []Pending) wire.JSON {
	return wire.JSON(wire.AppendList(nil, pending, Pending.AppendJSON))
}
