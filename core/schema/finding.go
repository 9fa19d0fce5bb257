package schema

import (
	"fmt"
	"math/big"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

// maxAlternatives is how many of an anyOf's or oneOf's failures its message explains.
const maxAlternatives = 4

// finding is a violation not yet put into words, since only the first of very many will be.
type finding struct {
	parent []string // the path, but for key
	key    *string

	message string
	cause   *jsonschema.ValidationError // gives the message if there is none
}

func (f finding) depth() int {
	if f.key != nil {
		return len(f.parent) + 1
	}
	return len(f.parent)
}

func (f finding) token(i int) string {
	if i == len(f.parent) {
		return *f.key
	}
	return f.parent[i]
}

// findings appends what the library's tree of errors says is wrong.
func findings(found []finding, tree *jsonschema.ValidationError) []finding {
	atKeys := func(message string, keys ...string) []finding {
		for i := range keys {
			found = append(found, finding{parent: tree.InstanceLocation, key: &keys[i], message: message})
		}
		return found
	}
	switch k := tree.ErrorKind.(type) {
	case *kind.Schema, *kind.Group, *kind.Reference, *kind.AllOf:
		for _, cause := range tree.Causes {
			found = findings(found, cause)
		}
		return found
	case *kind.AnyOf, *kind.OneOf:
		// Where only one alternative has the value's type, as with an optional object, that is the one meant.
		if meant := ofRightType(tree); len(meant) == 1 {
			return findings(found, meant[0])
		}
	case *kind.Required:
		return atKeys("is required", k.Missing...)
	case *kind.Dependency:
		return atKeys("is required with "+quote(k.Prop), k.Missing...)
	case *kind.DependentRequired:
		return atKeys("is required with "+quote(k.Prop), k.Missing...)
	case *kind.AdditionalProperties:
		return atKeys("is not allowed", k.Properties...)
	case *kind.PropertyNames:
		return atKeys("is not an allowed name", k.Property)
	}
	return append(found, finding{parent: tree.InstanceLocation, cause: tree})
}

// ofRightType gives the failures of those alternatives that allow the value's type.
func ofRightType(tree *jsonschema.ValidationError) []*jsonschema.ValidationError {
	return slices.DeleteFunc(slices.Clone(tree.Causes), func(cause *jsonschema.ValidationError) bool {
		for len(cause.Causes) == 1 && len(cause.InstanceLocation) == len(tree.InstanceLocation) {
			cause = cause.Causes[0]
		}
		_, wrongType := cause.ErrorKind.(*kind.Type)
		return wrongType && len(cause.InstanceLocation) == len(tree.InstanceLocation)
	})
}

// describe words the finding. With explain it also says why each alternative failed.
func (f finding) describe(value any, explain bool) string {
	if f.cause == nil {
		return f.message
	}
	switch k := f.cause.ErrorKind.(type) {
	case *kind.AnyOf, *kind.OneOf:
		return describeAlternatives(f.cause, value, explain)
	case *kind.Format:
		return k.Err.Error()
	case *kind.FalseSchema:
		return "is not allowed"
	case *kind.Not:
		return `must not match the schema under "not"`
	case *kind.Type:
		return "must be " + strings.Join(k.Want, " or ") + ", not " + k.Got
	case *kind.Pattern:
		return "must match the pattern " + quote(k.Want)
	case *kind.Minimum:
		return "must be at least " + decimal(k.Want)
	case *kind.Maximum:
		return "must be at most " + decimal(k.Want)
	case *kind.ExclusiveMinimum:
		return "must be more than " + decimal(k.Want)
	case *kind.ExclusiveMaximum:
		return "must be less than " + decimal(k.Want)
	case *kind.MultipleOf:
		return "must be a multiple of " + decimal(k.Want)
	}
	return f.cause.ErrorKind.LocalizedString(message.NewPrinter(language.English))
}

func describeAlternatives(tree *jsonschema.ValidationError, value any, explain bool) string {
	if len(tree.Causes) == 0 {
		return "must match exactly one alternative, but matches several"
	}
	const rule = "must match one of the alternatives"
	if !explain {
		return rule
	}
	causes := ofRightType(tree)
	if len(causes) == 0 {
		causes = tree.Causes
	}
	var reasons []string
	for _, cause := range causes[:min(len(causes), maxAlternatives)] {
		reasons = append(reasons, report(findings(nil, cause), value, 1, false)[0].String())
	}
	if len(causes) > maxAlternatives {
		reasons = append(reasons, fmt.Sprintf("%d more", len(causes)-maxAlternatives))
	}
	return rule + " (" + strings.Join(reasons, "; or ") + ")"
}

// decimal writes a bound exactly, where the library would round it.
func decimal(r *big.Rat) string {
	digits, _ := r.FloatPrec()
	return r.FloatString(digits)
}
