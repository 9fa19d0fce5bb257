package prompt

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/match"

	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/core/media"
	"github.com/libpraxo/libpraxo/core/pii"
	"github.com/libpraxo/libpraxo/core/wire"
)

// Restore says where a redactor's markers become their values again.
type Restore struct {
	Redactor *pii.Redactor
	Tools    []string // names, with the wildcards * and ?
	Output   bool
}

// salted is what a view of one session is made from.
type salted struct {
	of   *View
	salt string
}

// Salted gives the view of the session that has this salt.
func (v *View) Salted(salt string) *View {
	return &View{Redactors: v.Redactors, MaxResult: v.MaxResult, Bookmarks: v.Bookmarks, Restores: v.Restores,
		salted: salted{v, salt}, made: under{v.key(), salt}}
}

func (v *View) unsalted() *View { return cmp.Or(v.salted.of, v) }

// unique gives a view whose redactors write the session's markers.
func (v *View) unique(found func(marker, value string)) *View {
	redactors := slices.Clone(v.Redactors)
	for _, r := range v.Restores {
		redactors[slices.Index(redactors, r.Redactor)] = r.Redactor.Unique(v.salted.salt, found)
	}
	return &View{Redactors: redactors}
}

// RestoresFor reports whether a tool is given values for markers. A subagent cannot add to its parent's list.
func (v *View) RestoresFor(tool string) bool {
	const stepsPerByte = 100
	for _, r := range v.Restores {
		if !slices.ContainsFunc(r.Tools, func(pattern string) bool {
			named, _ := match.MatchLimit(tool, pattern, stepsPerByte)
			return named
		}) {
			return false
		}
	}
	return v.salted.salt != ""
}

// Hide puts markers in place of values that were restored. A rule may have found such a value only by its label, and
// would not find it again where a tool or a hook quotes it.
func Hide(text string, hidden []wire.Hidden) string {
	if len(hidden) == 0 {
		return text
	}
	longestFirst := slices.SortedStableFunc(slices.Values(hidden), func(a, b wire.Hidden) int { return len(b.Value) - len(a.Value) })
	values, markers := make([]string, len(hidden)), make([]string, len(hidden))
	for i, h := range longestFirst {
		values[i], markers[i] = h.Value, h.Marker
	}
	replace := pii.Hider(values, markers)
	if jsontext.Check(text) == nil {
		return pii.MapStrings(text, replace)
	}
	return replace(text)
}

// Vault has the values behind the markers that a model was shown.
type Vault struct {
	values map[string]string
	Loose  []wire.Hidden   // the values that have been given out, and that no rule would find again
	judged map[string]bool // markers that are known to be loose or not
	shared map[string]bool // markers of two values, which are not restored
}

// Take notes the values that a view hides in messages.
func (t *Vault) Take(v *View, entries ...*wire.Entry) {
	if t.values == nil {
		t.values, t.judged, t.shared = map[string]string{}, map[string]bool{}, map[string]bool{}
	}
	for _, e := range entries {
		if e == nil {
			continue
		}
		t.Loosen(v, e.Hidden)
		for _, h := range v.Entry(e).Hidden {
			value := t.Text(h.Value) // one rule's value may hold the marker of an earlier rule
			if other, known := t.values[h.Marker]; known && other != value {
				t.shared[h.Marker] = true
			}
			t.values[h.Marker] = value
		}
	}
}

// Loosen notes values that have been given out.
func (t *Vault) Loosen(v *View, hidden []wire.Hidden) {
	for _, h := range hidden {
		if !t.judged[h.Marker] {
			if t.judged[h.Marker] = true; v.Text(h.Value) != h.Marker {
				t.Loose = append(t.Loose, h)
			}
		}
	}
}

// QuotedIn gives the loose values that a message quotes.
func (t *Vault) QuotedIn(m *wire.Message) (quoted []wire.Hidden) {
	for i := range t.Loose {
		quotes := func(text string) bool { return Hide(text, t.Loose[i:i+1]) != text }
		if quotes(m.Content) || slices.ContainsFunc(m.ContentBlocks, func(b wire.ContentBlock) bool { return quotes(media.Of(b).Text) }) {
			quoted = append(quoted, t.Loose[i])
		}
	}
	return quoted
}

func (t *Vault) lookUp(marker string) (value string, known bool) {
	value, known = t.values[marker]
	return value, known && !t.shared[marker]
}

// Text restores plain text.
func (t *Vault) Text(text string) string { return pii.Restore(text, t.lookUp) }

// JSON restores checked JSON.
func (t *Vault) JSON(text string) string { return pii.MapStrings(text, t.Text) }

// Escaped restores a piece of JSON that is not whole yet.
func (t *Vault) Escaped(text string) string {
	return pii.Restore(text, func(marker string) (string, bool) {
		value, known := t.lookUp(marker)
		quoted := jsontext.Quote(value)
		return quoted[1 : len(quoted)-1], known
	})
}

// In gives the markers in a text with their values, for a message that goes to another agent or may quote the values.
func (t *Vault) In(text string) (hidden []wire.Hidden) {
	seen := map[string]bool{}
	pii.Restore(text, func(marker string) (string, bool) {
		if value, known := t.lookUp(marker); known && !seen[marker] {
			seen[marker], hidden = true, append(hidden, wire.Hidden{Marker: strings.Clone(marker), Value: value})
		}
		return "", false
	})
	return hidden
}
