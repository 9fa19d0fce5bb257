package schema

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/libpraxo/libpraxo/core/jsontext"
)

// encodedBytesPerStep is how much of a value can be encoded and fingerprinted in a step of work.
const encodedBytesPerStep = 16

// equalities checks const, enum and uniqueItems by look-up. The library compares pairs,
// which is quadratic, and for the first two does so before the meter can be asked.
type equalities struct {
	choices []choice
	unique  bool
	meter   *meter
}

// choice is the values that a const or an enum allows.
type choice struct {
	fingerprints  map[string]bool
	hasContainers bool
	refusal       error
}

// takeEqualities moves the three keywords out of n.
func takeEqualities(n *node, m *meter) equalities {
	e := equalities{unique: n.UniqueItems, meter: m}
	if n.Const != nil {
		e.choices = append(e.choices, newChoice([]any{*n.Const}))
	}
	if n.Enum != nil {
		e.choices = append(e.choices, newChoice(n.Enum.Values))
	}
	n.Const, n.Enum, n.UniqueItems = nil, nil, false
	return e
}

func newChoice(values []any) choice {
	c := choice{fingerprints: make(map[string]bool, len(values))}
	texts := make([]string, len(values))
	for i, value := range values {
		texts[i] = encode(value)
		c.fingerprints[jsontext.Fingerprint(texts[i])] = true
		c.hasContainers = c.hasContainers || isContainer(value)
	}
	rule := "must be one of [" + strings.Join(texts, ", ") + "]"
	if len(values) == 1 {
		rule = "must be " + texts[0]
	}
	c.refusal = errors.New(clip(rule, maxMessage))
	return c
}

func (e equalities) check(value any) error {
	for _, c := range e.choices {
		if isContainer(value) && !c.hasContainers || !c.fingerprints[e.fingerprint(value)] {
			return c.refusal
		}
	}
	if array, ok := value.([]any); ok && e.unique {
		seen := map[string]int{}
		for i, element := range array {
			fingerprint := e.fingerprint(element)
			if first, again := seen[fingerprint]; again {
				return fmt.Errorf("items must be unique, but %d and %d are equal", first, i)
			}
			seen[fingerprint] = i
		}
	}
	return nil
}

func (e equalities) fingerprint(value any) string {
	text := encode(value)
	e.meter.spend(len(text) / encodedBytesPerStep)
	return jsontext.Fingerprint(text)
}

// encode gives the text of a parsed value.
func encode(value any) string {
	switch value := value.(type) {
	case string:
		return jsontext.Quote(value)
	case json.Number:
		return string(value)
	}
	text, _ := json.Marshal(value) // what was parsed can be encoded
	return string(text)
}

func isContainer(value any) bool {
	switch value.(type) {
	case map[string]any, []any:
		return true
	}
	return false
}
