package cel

import (
	"errors"
	"reflect"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"

	"github.com/libpraxo/libpraxo/core/jsontext"
)

// fewMembers is as many as are faster to scan than to index.
const fewMembers = 16

// object is a JSON object as a CEL map. Its members are listed at first use, and each is decoded once.
type object struct {
	scope   *scope
	raw     string
	listed  bool
	members []member
	index   map[string]int // nil for few members
}

type member struct {
	key, raw string
	value    ref.Val
}

// reset empties the object, and keeps a small list's room for the next evaluation.
func (o *object) reset() {
	if o.index != nil {
		o.members = nil
	}
	clear(o.members)
	*o = object{members: o.members[:0]}
}

func (o *object) list() []member {
	if !o.listed {
		o.listed = true
		for key, raw := range jsontext.Members(o.raw) {
			o.scope.count()
			o.add(member{key: key, raw: raw})
		}
	}
	return o.members
}

// add lets the last of two equal keys win, as everywhere in libpraxo.
func (o *object) add(m member) {
	if earlier := o.member(m.key); earlier != nil {
		*earlier = m
		return
	}
	o.members = append(o.members, m)
	if len(o.members) > fewMembers {
		if o.index == nil {
			o.index = map[string]int{}
		}
		for i := len(o.index); i < len(o.members); i++ {
			o.index[o.members[i].key] = i
		}
	}
}

func (o *object) member(key string) *member {
	if o.index != nil {
		if i, found := o.index[key]; found {
			return &o.members[i]
		}
		return nil
	}
	for i := range o.members {
		if o.members[i].key == key {
			return &o.members[i]
		}
	}
	return nil
}

func (o *object) lookUp(key ref.Val) *member {
	name, ok := key.(types.String)
	if !ok {
		return nil
	}
	o.list()
	return o.member(string(name))
}

// Find implements traits.Mapper.
func (o *object) Find(key ref.Val) (ref.Val, bool) {
	m := o.lookUp(key)
	if m == nil {
		return nil, false
	}
	if m.value == nil {
		m.value = o.scope.decode(m.raw)
	}
	return m.value, true
}

// Get implements traits.Indexer.
func (o *object) Get(key ref.Val) ref.Val {
	if value, found := o.Find(key); found {
		return value
	}
	return types.NewErr("no such key: %v", key)
}

// Contains implements traits.Container.
func (o *object) Contains(key ref.Val) ref.Val { return types.Bool(o.lookUp(key) != nil) }

// Size implements traits.Sizer.
func (o *object) Size() ref.Val { return types.Int(len(o.list())) }

// IsZeroValue implements traits.Zeroer.
func (o *object) IsZeroValue() bool { return len(o.list()) == 0 }

// Iterator gives the keys in the order of the text.
func (o *object) Iterator() traits.Iterator {
	return &keyIterator{Val: types.NullValue, rest: o.list()}
}

// keyIterator copies nothing, so a loop that stops early costs only its steps.
type keyIterator struct {
	ref.Val // an iterator must be a value, though no condition can reach it
	rest    []member
}

func (k *keyIterator) HasNext() ref.Val { return types.Bool(len(k.rest) > 0) }

func (k *keyIterator) Next() ref.Val {
	key := k.rest[0].key
	k.rest = k.rest[1:]
	return types.String(key)
}

// Equal implements ref.Val.
func (o *object) Equal(other ref.Val) ref.Val {
	theirs, ok := other.(traits.Mapper)
	if !ok || theirs.Size() != o.Size() {
		return types.False
	}
	for _, m := range o.members {
		key := types.String(m.key)
		if value, found := theirs.Find(key); !found || types.Equal(o.Get(key), value) != types.True {
			return types.False
		}
	}
	return types.True
}

// ConvertToType implements ref.Val.
func (o *object) ConvertToType(to ref.Type) ref.Val {
	if to == types.TypeType {
		return types.MapType
	}
	return types.NewErr("an object has no form as %s", to.TypeName())
}

// ConvertToNative implements ref.Val.
func (*object) ConvertToNative(reflect.Type) (any, error) {
	return nil, errors.New("an object has no native form")
}

// Type implements ref.Val.
func (*object) Type() ref.Type { return types.MapType }

// Value implements ref.Val.
func (o *object) Value() any { return o }
