package otel

import (
	"slices"
	"strings"

	"go.opentelemetry.io/otel/attribute"
)

// Bounds that keep a batch of spans within what collectors accept.
const (
	maxNameBytes    = 256       // a name or an id
	maxTextBytes    = 32 << 10  // one text, set of arguments or result
	maxHistoryBytes = 128 << 10 // the messages of one span
)

// clip cuts a text to a limit and makes it valid UTF-8, for want of which the whole batch would be lost.
func clip(s string, limit int) string {
	if len(s) > limit {
		return strings.ToValidUTF8(s[:limit], "") + "…"
	}
	return strings.ToValidUTF8(s, "\uFFFD")
}

// text makes an attribute of a name or an id.
func text(key, value string) attribute.KeyValue {
	return attribute.String(clip(key, maxNameBytes), clip(value, maxNameBytes))
}

// present drops the attributes whose text is empty.
func present(attributes ...attribute.KeyValue) []attribute.KeyValue {
	return slices.DeleteFunc(attributes, func(a attribute.KeyValue) bool { return a.Value.AsString() == "" })
}
