package port

import (
	"context"
	"time"

	"github.com/libpraxo/libpraxo/core/wire"
)

// Whose sum a budget keeps.
const (
	PerRun     = "run"
	PerSession = "session"
	PerTenant  = "tenant"
)

// Account names one sum, within a run, a session or a tenant.
type Account struct {
	Budget string
	Per    string
	Key    wire.JSON // in the form that wire.Scalar gives; absent for a budget with one sum
}

// Charge adds to an account.
type Charge struct {
	Account
	Amount wire.Amount
	Window time.Duration // the sum is of the charges that are younger than this; 0 for all
	Max    wire.Amount   // unless absent, the sum with this charge must not pass it
}

// Ledger keeps the sums of sessions and tenants, by its own clock.
type Ledger interface {
	// Sums gives, for each charge, the sum of its account within its window.
	Sums(ctx context.Context, session wire.SessionRef, charges []Charge) ([]wire.Amount, error)
	// Charge makes all the charges, in order, or none: it fails with AGENT_POLICY_DENIED if one would pass its Max.
	Charge(ctx context.Context, session wire.SessionRef, charges []Charge) error
}
