package journal

import (
	"errors"

	json "github.com/goccy/go-json"

	"github.com/libpraxo/libpraxo/core/wire"
)

// Sum is one account of a budget: as a decision read it, or with only an Amount as a call was charged to it.
type Sum struct {
	Budget   string      `json:"budget"`
	Per      string      `json:"per"`
	Key      wire.JSON   `json:"key"`
	WindowMs int64       `json:"windowMs"`
	Spent    wire.Amount `json:"spent"`
	Held     wire.Amount `json:"held"`   // by earlier calls of the turn that have not started
	Amount   wire.Amount `json:"amount"` // absent before a model call whose cost or tokens count
	Max      wire.Amount `json:"max"`
	Over     bool        `json:"over"` // the call would pass Max
}

// UnmarshalJSON reads amounts of any length, as Amount's own would not.
func (s *Sum) UnmarshalJSON(text []byte) error {
	var read struct {
		Budget, Per                   string
		WindowMs                      int64
		Over                          bool
		Key, Spent, Held, Amount, Max wire.JSON
	}
	err := json.Unmarshal(text, &read)
	amount := func(value wire.JSON) wire.Amount {
		amount, ok := wire.StoredAmount(value)
		if !ok && value != "" {
			err = errors.New("an amount must be a number")
		}
		return amount
	}
	*s = Sum{read.Budget, read.Per, read.Key, read.WindowMs, amount(read.Spent), amount(read.Held), amount(read.Amount), amount(read.Max), read.Over}
	return err
}

// AppendJSON appends the sum, without its empty fields.
func (s Sum) AppendJSON(dst []byte) []byte {
	return wire.Open(dst).String("budget", s.Budget).String("per", s.Per).Raw("key", s.Key).Count("windowMs", s.WindowMs).
		Raw("spent", s.Spent.JSON()).Raw("held", s.Held.JSON()).Raw("amount", s.Amount.JSON()).Raw("max", s.Max.JSON()).Flag("over", s.Over).Close()
}
