package schema

import (
	"encoding/json"
	"strconv"
	"strings"

	"github.com/libpraxo/libpraxo/core/fault"
)

// A step of work is one subschema applied to one value. These make other costs comparable to it.
const (
	bytesPerStep  = 256 // of a string or key that is read
	levelsPerStep = 8   // of nesting: the library copies the whole path into each error
	digitsPerStep = 40  // of a number written out in full

	// smallShare is the part of the limit that even the smallest value may use.
	smallShare = 20
)

// meter counts the work of one validation.
type meter struct {
	limit   int
	allowed int
	spent   int
	weight  int // of one subschema on one value
}

// exhausted is the panic that stops the library, which has no other way to give up.
type exhausted struct{}

// start allows what applying every subschema to every part of the value would take, within the limit.
// So a schema that doubles its work with each level fails long before it has used the whole limit.
func (m *meter) start(value any, textBytes, schemaSize int) {
	m.weight = 1 + surcharge(value, 0)
	m.allowed = min(m.limit, m.limit/smallShare+textBytes*schemaSize)
	m.spent = 0
}

// visit pays for applying subschemas to values that many times.
func (m *meter) visit(count int) { m.spend(count * m.weight) }

func (m *meter) spend(steps int) {
	if m.spent += steps; m.spent > m.allowed {
		panic(exhausted{})
	}
}

// stop turns exhaustion into an error. It must be deferred directly.
func (m *meter) stop(err *error) {
	switch cause := recover(); cause {
	case nil:
	case exhausted{}:
		*err = fault.New(fault.JSONCapacity, "validating this value against its schema takes more than %d steps of work", m.allowed)
	default:
		panic(cause)
	}
}

// surcharge gives the extra steps that a visit to the deepest or longest part of a value costs.
func surcharge(value any, depth int) int {
	steps := depth / levelsPerStep
	switch value := value.(type) {
	case map[string]any:
		for _, member := range value {
			steps = max(steps, surcharge(member, depth+1))
		}
	case []any:
		for _, element := range value {
			steps = max(steps, surcharge(element, depth+1))
		}
	case json.Number:
		digits := len(value)
		if e := strings.IndexAny(string(value), "eE"); e >= 0 {
			exponent, _ := strconv.Atoi(string(value[e+1:]))
			digits += max(exponent, -exponent)
		}
		steps += digits / digitsPerStep
	}
	return steps
}
