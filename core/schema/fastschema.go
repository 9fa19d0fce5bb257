package schema

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"math/big"
	"reflect"
	"slices"
)

// maxBranches is the longest anyOf that the shortcut tries.
const maxBranches = 8

// kinds is a set of JSON types. A number is an integer too when it is written as one.
type kinds uint8

const (
	nullKind kinds = 1 << iota
	booleanKind
	numberKind
	integerKind
	stringKind
	arrayKind
	objectKind
	allKinds = 1<<iota - 1
)

// typeNames is in the order of the kinds.
var typeNames = []string{"null", "boolean", "number", "integer", "string", "array", "object"}

// fastSchema is what the shortcut knows of a subschema. The zero fastSchema accepts nothing, and a nil one anything.
type fastSchema struct {
	kinds kinds
	anyOf []*fastSchema // also a lone $ref
	hard  string        // the location of a subschema that only the library can judge

	properties []property          // if they are few, since a search is then quicker
	byName     map[string]property // otherwise
	folded     map[string]string   // the declared keys, by their folded form
	required   int
	additional *fastSchema

	items              *fastSchema
	minItems, maxItems int

	strings, literals    map[string]bool // the strings and the other scalars that are allowed; nil allows any
	minLength, maxLength int

	bounds []bound
}

type property struct {
	name     string
	fast     *fastSchema
	required bool
}

// bound is a limit on a number.
type bound struct {
	limit     *big.Rat
	rounded   float64
	exact     bool // the rounding changed nothing
	sign      int  // 1 for a lower bound, -1 for an upper one
	inclusive bool
}

// fastSchemas builds each subschema's fastSchema once, which also ties recursive ones together.
type fastSchemas map[*node]*fastSchema

func (built fastSchemas) of(n *node) *fastSchema {
	if n == nil || n.Bool != nil && *n.Bool {
		return nil
	}
	if built[n] != nil {
		return built[n]
	}
	s := &fastSchema{}
	built[n] = s
	switch {
	case usesOnly(n, "Ref") && n.Ref != nil:
		s.anyOf = []*fastSchema{built.of(n.Ref)}
	case usesOnly(n, "AnyOf") && n.AnyOf != nil:
		built.fillBranches(s, n.AnyOf)
	case usesOnly(n, "Types", "Enum", "Const", "Properties", "Required", "AdditionalProperties", "Items", "Items2020", "MinItems", "MaxItems",
		"MinLength", "MaxLength", "Minimum", "Maximum", "ExclusiveMinimum", "ExclusiveMaximum"):
		s.fillScalar(n)
		built.fillObject(s, n)
		built.fillArray(s, n)
		return s
	}
	if s.anyOf == nil && n.Bool == nil {
		s.kinds, s.hard = kindsOf(n), n.Location
	}
	return s
}

// fillBranches takes an anyOf in which at most one branch looks inside a container. So no value is walked twice,
// and no branch declares a key that another would let through in the wrong case.
func (built fastSchemas) fillBranches(s *fastSchema, branches []*node) {
	deep := 0
	for _, branch := range branches {
		if !usesOnly(branch, "Types", "Enum", "Const") || kindsOf(branch)&(arrayKind|objectKind) != 0 {
			deep++
		}
	}
	if deep <= 1 && len(branches) <= maxBranches {
		for _, branch := range branches {
			s.anyOf = append(s.anyOf, built.of(branch))
		}
	}
}

func (s *fastSchema) fillScalar(n *node) {
	s.kinds = kindsOf(n)
	s.minLength, s.maxLength = countOr(n.MinLength, 0), countOr(n.MaxLength, math.MaxInt)
	switch {
	case n.Const != nil && n.Enum != nil:
		s.kinds = 0
	case n.Const != nil:
		s.allowOnly([]any{*n.Const})
	case n.Enum != nil:
		s.allowOnly(n.Enum.Values)
	}
	s.addBound(n.Minimum, 1, true)
	s.addBound(n.Maximum, -1, true)
	s.addBound(n.ExclusiveMinimum, 1, false)
	s.addBound(n.ExclusiveMaximum, -1, false)
}

// allowOnly narrows the fastSchema to the scalars among the values, with each number as it is written there.
func (s *fastSchema) allowOnly(values []any) {
	s.kinds &^= arrayKind | objectKind
	s.strings, s.literals = make(map[string]bool, len(values)), map[string]bool{}
	for _, value := range values {
		switch value := value.(type) {
		case string:
			s.strings[value] = true
		case nil:
			s.literals["null"] = true
		case bool, json.Number:
			s.literals[fmt.Sprint(value)] = true
		}
	}
}

func (s *fastSchema) addBound(limit *big.Rat, sign int, inclusive bool) {
	if limit != nil {
		rounded, exact := limit.Float64()
		s.bounds = append(s.bounds, bound{limit, rounded, exact, sign, inclusive})
	}
}

func (built fastSchemas) fillObject(s *fastSchema, n *node) {
	const mostSearched = 8
	if s.additional = built.of(asNode(n.AdditionalProperties)); n.AdditionalProperties == false {
		s.additional = &fastSchema{}
	}
	s.folded, s.required = declaredKeys(n).folded, len(n.Required)
	s.byName = make(map[string]property, len(n.Properties))
	for _, name := range n.Required {
		s.byName[name] = property{name, s.additional, true}
	}
	for name, sub := range n.Properties {
		s.byName[name] = property{name, built.of(sub), s.byName[name].required}
	}
	if len(s.byName) <= mostSearched {
		s.properties, s.byName = slices.Collect(maps.Values(s.byName)), nil
	}
}

func (built fastSchemas) fillArray(s *fastSchema, n *node) {
	s.minItems, s.maxItems = countOr(n.MinItems, 0), countOr(n.MaxItems, math.MaxInt)
	switch items := n.Items.(type) {
	case nil:
		s.items = built.of(n.Items2020)
	case *node:
		s.items = built.of(items)
	default:
		s.kinds &^= arrayKind
	}
}

func kindsOf(n *node) kinds {
	if n.Types == nil {
		return allKinds
	}
	var set kinds
	for _, name := range n.Types.ToStrings() {
		set |= 1 << slices.Index(typeNames, name)
	}
	return set
}

func countOr(count *int, absent int) int {
	if count == nil {
		return absent
	}
	return *count
}

// inertFields are those of a node that demand nothing of a value.
var inertFields = []string{"DraftVersion", "Location", "ID", "Anchor", "Title", "Description", "Default", "Comment",
	"ReadOnly", "WriteOnly", "Examples", "Deprecated"}

// usesOnly reports whether n sets no keyword but those with these field names.
// Reflection keeps that true when the library learns a new one.
func usesOnly(n *node, names ...string) bool {
	fields := reflect.ValueOf(n).Elem()
	for i := range fields.NumField() {
		if field := fields.Field(i); field.CanInterface() && !field.IsZero() {
			if name := fields.Type().Field(i).Name; !slices.Contains(names, name) && !slices.Contains(inertFields, name) {
				return false
			}
		}
	}
	return true
}
