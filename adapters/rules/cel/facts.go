package cel

import (
	"reflect"
	"slices"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"

	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/core/wire"
)

// factList is a fact's values as a CEL list. A search or a count costs the same however many there are, and notes one
// value. Any other use lists, and notes, them all.
type factList struct {
	scope *scope
	name  string
	all   traits.Lister
}

func (f *factList) whole() traits.Lister {
	if f.all == nil {
		values := f.scope.in.Facts.Values(f.name)
		items := make([]ref.Val, len(values))
		for i, value := range values {
			f.scope.count()
			items[i] = f.scope.decode(string(value))
		}
		if f.all = types.NewRefValList(types.DefaultTypeAdapter, items); values == nil {
			values = []wire.JSON{""}
		}
		if found := f.scope.in.Found; found != nil {
			*found = slices.DeleteFunc(*found, func(fact wire.Fact) bool { return fact.Name == f.name })
			for _, value := range values {
				*found = append(*found, wire.Fact{Name: f.name, Value: value})
			}
		}
	}
	return f.all
}

// Contains implements traits.Container.
func (f *factList) Contains(value ref.Val) ref.Val {
	fact := wire.Fact{Name: f.name, Value: scalar(value)}
	has := f.scope.in.Facts.Has(fact)
	if !has {
		fact.Value = ""
	}
	f.note(fact)
	return types.Bool(has)
}

// Size implements traits.Sizer.
func (f *factList) Size() ref.Val {
	values, newest := f.scope.in.Facts.Values(f.name), wire.Fact{Name: f.name}
	if len(values) > 0 {
		newest.Value = values[len(values)-1]
	}
	f.note(newest)
	return types.Int(len(values))
}

func (f *factList) note(fact wire.Fact) {
	const mostNoted = 64 // a loop may search many times
	if found := f.scope.in.Found; found != nil && len(*found) < mostNoted && !slices.Contains(*found, fact) {
		*found = append(*found, fact)
	}
}

func (f *factList) Add(other ref.Val) ref.Val                   { return f.whole().Add(other) }
func (f *factList) Get(index ref.Val) ref.Val                   { return f.whole().Get(index) }
func (f *factList) Iterator() traits.Iterator                   { return f.whole().Iterator() }
func (f *factList) Equal(other ref.Val) ref.Val                 { return f.whole().Equal(other) }
func (f *factList) ConvertToType(to ref.Type) ref.Val           { return f.whole().ConvertToType(to) }
func (f *factList) ConvertToNative(t reflect.Type) (any, error) { return f.whole().ConvertToNative(t) }
func (f *factList) Value() any                                  { return f.whole().Value() }
func (*factList) Type() ref.Type                                { return types.ListType }

// labelList is the labels as a CEL list that is searched without being listed.
type labelList struct {
	traits.Lister
	labels []string
}

// Contains implements traits.Container.
func (l *labelList) Contains(value ref.Val) ref.Val {
	label, isText := value.(types.String)
	return types.Bool(isText && slices.Contains(l.labels, string(label)))
}

// scalar gives a string, a number or a boolean as wire.Scalar would, or "" for any other value.
func scalar(value ref.Val) wire.JSON {
	switch v := value.(type) {
	case types.String:
		return wire.JSON(jsontext.Quote(string(v)))
	case types.Bool:
		return wire.JSON(v.ConvertToType(types.StringType).(types.String))
	}
	return amount(value).JSON()
}

// amount gives a number, or "" for any other value.
func amount(value ref.Val) wire.Amount {
	switch v := value.(type) {
	case types.Int:
		return wire.CountOf(int64(v))
	case *decimal:
		return wire.AmountOf(fraction(v))
	}
	return ""
}
