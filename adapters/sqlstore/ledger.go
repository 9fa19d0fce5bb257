package sqlstore

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/wire"
)

// Each charge is a row with its account's running total, so the sum of any window is the difference of two rows.
// Totals are fractions, "N/D", which the database adds and subtracts with praxo_add. A row's lifetime is the window
// that its budget had, or 0, which only pruning reads.
const (
	// lastCharge lacks the account, and may get more conditions. An account's times never repeat or go back.
	lastCharge = ` FROM praxo_charges WHERE account = `
	newest     = ` ORDER BY charged_at DESC LIMIT 1`
)

// totalOf gives the expression for an account's total.
func totalOf(account string) string {
	return `coalesce((SELECT total` + lastCharge + account + newest + `), '0/1')`
}

// totalBefore gives the expression for the total with which an account's window began.
func totalBefore(account, window string) string {
	return totalOf(account + ` AND charged_at <= (SELECT {now} - ` + window + `)`)
}

func insertCharge() string {
	return `INSERT INTO praxo_charges (account, charged_at, total, lifetime)
	SELECT $1, {greatest}({now}, coalesce((SELECT charged_at + 1` + lastCharge + `$1` + newest + `), 0)), next.total, CAST($5 AS BIGINT)
	FROM (SELECT praxo_add(` + totalOf("$1") + `, $2, 1) AS total) next
	WHERE CASE WHEN praxo_add($3, praxo_add(next.total, ` + totalBefore("$1", "$4") + `, -1), -1) LIKE '-%'
		THEN praxo_refuse() = 0 ELSE true END`
}

// charge is a core.Charge, ready to be made.
type charge struct {
	Statement
	account []byte
	budget  string
}

func (c *charge) errDenied() error {
	return fault.New(fault.PolicyDenied, "the budget %q would be exceeded", c.budget)
}

// digest gives a part of an account's id. Keys may be long or personal, so only hashes are stored.
func digest(parts ...string) []byte {
	sum := sha256.Sum256(fmt.Appendf(nil, "%x", parts))
	return sum[:16]
}

// ownerID begins with the tenant's hash, so that a tenant's accounts lie together, and among them a session's.
func ownerID(tenant string, session ...string) []byte {
	return slices.Concat(digest(tenant)[:8], digest(append([]string{tenant}, session...)...))
}

// lastWith gives a bound that no account id with that prefix passes.
func lastWith(prefix []byte) []byte { return slices.Concat(prefix, slices.Repeat([]byte{0xff}, 32)) }

func accountID(session wire.SessionRef, account core.Account) ([]byte, error) {
	name := digest(session.TenantID, account.Budget, string(account.Key))
	switch account.Per {
	case core.PerSession:
		return slices.Concat(ownerID(session.TenantID, session.ID), name), nil
	case core.PerTenant:
		return slices.Concat(ownerID(session.TenantID), name), nil
	}
	return nil, fault.New(fault.InvalidArgument, "a store keeps sums per session or tenant, not per %q", account.Per)
}

// window gives a charge's window in microseconds.
func window(c core.Charge) int64 {
	if c.Window <= 0 {
		return math.MaxInt64
	}
	return c.Window.Microseconds()
}

func (w *write) addCharges(session wire.SessionRef, charges []core.Charge) error {
	for _, c := range charges {
		account, err := accountID(session, c.Account)
		if err != nil {
			return err
		}
		var limit any // NULL for none
		if c.Max != "" {
			limit = c.Max.Rat().String()
		}
		w.charges = append(w.charges, charge{Statement{insertCharge(), []any{account, c.Amount.Rat().String(), limit, window(c), c.Window.Microseconds()}}, account, c.Budget})
	}
	return nil
}

// lockAccounts gives the statements that keep others from the charges' accounts. Every transaction takes these
// locks last and in one order, so none deadlock.
func (d *Dialect) lockAccounts(charges []charge) (locks []Statement) {
	if d.Lock == "" {
		return nil
	}
	keys := make([]int64, len(charges))
	for i, c := range charges {
		keys[i] = int64(binary.BigEndian.Uint64(c.account[8:]) ^ binary.BigEndian.Uint64(c.account[24:]))
	}
	slices.Sort(keys)
	for _, key := range slices.Compact(keys) {
		locks = append(locks, Statement{d.Lock, []any{key}})
	}
	return locks
}

func (s *store) Charge(ctx context.Context, session wire.SessionRef, charges []core.Charge) error {
	w := new(write)
	if err := w.addCharges(session, charges); err != nil || len(charges) == 0 {
		return err
	}
	return s.commit(ctx, w)
}

func (s *store) Sums(ctx context.Context, session wire.SessionRef, charges []core.Charge) ([]wire.Amount, error) {
	sums := make([]wire.Amount, 0, len(charges))
	for chunk := range slices.Chunk(charges, rowsPerInsert) {
		var args parameters
		columns, targets := make([]string, len(chunk)), make([]any, len(chunk))
		for i, c := range chunk {
			id, err := accountID(session, c.Account)
			if err != nil {
				return nil, err
			}
			account := args.add(id)
			columns[i] = `praxo_add(` + totalOf(account) + `, ` + totalBefore(account, args.add(window(c))) + `, -1)`
			sums = append(sums, "0")
			targets[i] = &sums[len(sums)-1]
		}
		err := s.read(ctx, func(db *executor) {
			if !db.format1 {
				db.one(`SELECT `+strings.Join(columns, ", "), args, targets...)
			}
		})
		if err != nil {
			return nil, err
		}
	}
	for i, sum := range sums {
		sums[i] = wire.AmountOf(sum.Rat())
	}
	return sums, nil
}

// deleteSums removes a session's own accounts, and reports whether it had any.
func (db *executor) deleteSums(tenant, sessionID string) bool {
	owner := ownerID(tenant, sessionID)
	return db.exec(`DELETE FROM praxo_charges WHERE account BETWEEN $1 AND $2`, owner, lastWith(owner))
}
