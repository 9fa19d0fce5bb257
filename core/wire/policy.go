package wire

import (
	"slices"

	"github.com/libpraxo/libpraxo/core/jsontext"
)

// PolicyState is what a session's policies remember. A run leaves it on its last message, and its labels also on each
// message at which they grew, so it goes wherever the messages go: into later runs, exports and forks. No provider sends it.
type PolicyState struct {
	Labels []string `json:"labels"` // all that the session had by then, sorted
	Facts  []Fact   `json:"facts"`  // those that this run added
	// Basis names the label rules under which the first Covers messages were labelled.
	Basis  string `json:"basis"`
	Covers int    `json:"covers"`
	// Salt makes the session's markers, so that a marker says nothing of its value.
	Salt string `json:"salt"`
}

// Fact is one value of a named fact: a string, a number or a boolean, in the form that Scalar gives.
type Fact struct {
	Name  string `json:"name"`
	Value JSON   `json:"value"`
}

// Hidden is a marker with the value that it stands for.
type Hidden struct {
	Marker string `json:"marker"`
	Value  string `json:"value"`
}

// Scalar gives the one spelling of a JSON string, number or boolean, or "" for any other value.
func Scalar(value JSON) JSON {
	switch {
	case value == "true" || value == "false":
		return value
	case value != "" && value[0] == '"':
		return JSON(jsontext.Quote(jsontext.Unquote(string(value))))
	}
	amount, _ := ParseAmount(string(value))
	return amount.JSON()
}

// Union gives the labels that are in either of two sorted lists. It changes neither, and gives a itself if b adds nothing.
func Union(a, b []string) []string {
	if len(a) == 0 && len(b) == 1 {
		return b
	}
	for _, label := range b {
		if i, found := slices.BinarySearch(a, label); !found {
			a = slices.Insert(slices.Clip(a), i, label)
		}
	}
	return a
}

// Labels gives the labels that messages carry.
func Labels(entries []*Entry) (labels []string) {
	for i, e := range slices.Backward(entries) {
		if e.PolicyState == nil {
			continue
		}
		if labels = Union(labels, e.PolicyState.Labels); e.PolicyState.Covers == i+1 { // it has those of all before it
			break
		}
	}
	return labels
}

// AppendJSON appends the state.
func (s *PolicyState) AppendJSON(dst []byte) []byte {
	o := Items(Open(dst).Strings("labels", s.Labels), "facts", s.Facts, Fact.AppendJSON)
	return o.Text("basis", s.Basis).Count("covers", int64(s.Covers)).Text("salt", s.Salt).Close()
}

// AppendJSON appends the fact.
func (f Fact) AppendJSON(dst []byte) []byte {
	return Open(dst).String("name", f.Name).Raw("value", f.Value).Close()
}

// AppendJSON appends the pair.
func (h Hidden) AppendJSON(dst []byte) []byte {
	return Open(dst).String("marker", h.Marker).String("value", h.Value).Close()
}

func (r *Reader) policyState(what, value string) *PolicyState {
	s := optional[PolicyState](r, what, value)
	if s == nil {
		return nil
	}
	s.Labels = Union(nil, s.Labels)
	for i := range s.Facts {
		if s.Facts[i].Value = Scalar(s.Facts[i].Value); s.Facts[i].Value == "" {
			r.Fail("a fact's value is a string, a number or a boolean")
		}
	}
	return s
}
