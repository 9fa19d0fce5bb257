package dropin

// #include "dropin.h"
import "C"

import (
	"math"
	"strconv"
	"strings"
	"unsafe"

	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/jsontext"
)

// jsonLimits allow the deepest nesting that is safe, since the C Core's interface has no way to raise a limit.
func jsonLimits() jsontext.Limits { return jsontext.Limits{Depth: C.PRX_PX_MAX_DEPTH} }

// childList is the member of a value's union for an array or an object.
type childList[T any] struct {
	first *T
	count C.size_t
}

// as gives a member of a value's union.
func as[T any](v *C.PxValue) *T { return (*T)(unsafe.Pointer(&v.as)) }

func is(v *C.PxValue, kind C.PxType) bool { return v != nil && v._type == kind }

func childrenOf[T any](v *C.PxValue, kind C.PxType) []T {
	if !is(v, kind) || as[childList[T]](v).count == 0 { // an empty value built by hand may have no pointer
		return nil
	}
	return borrowList(as[childList[T]](v).first, as[childList[T]](v).count)
}

// itemsOf gives the items of an array, and nothing for any other value.
func itemsOf(v *C.PxValue) []*C.PxValue { return childrenOf[*C.PxValue](v, C.PX_ARR) }

// pairsOf gives the pairs of an object, and nothing for any other value.
func pairsOf(v *C.PxValue) []C.PxPair { return childrenOf[C.PxPair](v, C.PX_OBJ) }

func newValue[T any](arena *C.PxArena, kind C.PxType, member T) *C.PxValue {
	v := &allocate[C.PxValue](arena, 1)[0]
	v._type, *as[T](v) = kind, member
	return v
}

func newContainer[T any](arena *C.PxArena, kind C.PxType, children []T) *C.PxValue {
	first, count := arenaList(arena, children, func(child T) T { return child })
	return newValue(arena, kind, childList[T]{first, count})
}

// parse makes the value of a JSON text.
func parse(arena *C.PxArena, text string) (*C.PxValue, error) {
	canonical, err := jsonLimits().Canonical(text)
	if err != nil {
		return nil, err
	}
	return build(arena, canonical)
}

// build makes the value of a text that is checked, and has no duplicate key.
func build(arena *C.PxArena, checked string) (*C.PxValue, error) {
	b := builder{arena: arena, rest: checked}
	if v := b.value(); b.err == nil {
		return v, nil
	}
	return nil, b.err
}

// builder goes through checked text once. jsontext.Members would pass over a nested value once for each level.
type builder struct {
	arena *C.PxArena
	rest  string
	items []*C.PxValue // of all the arrays that are open
	pairs []C.PxPair
	err   error
}

// next steps over space and separators, and gives the first byte of the next token.
func (b *builder) next() byte {
	for b.rest[0] <= ' ' || b.rest[0] == ',' || b.rest[0] == ':' {
		b.rest = b.rest[1:]
	}
	return b.rest[0]
}

// token takes a string, a number or a word.
func (b *builder) token() (token string) {
	end := jsontext.ValueEnd(b.rest, 0)
	token, b.rest = b.rest[:end], b.rest[end:]
	return token
}

func (b *builder) string() *C.char { return arenaText(b.arena, jsontext.Unquote(b.token())) }

func (b *builder) value() *C.PxValue {
	switch b.next() {
	case '"':
		return newValue(b.arena, C.PX_STR, b.string())
	case '[':
		return container(b, C.PX_ARR, &b.items, b.value)
	case '{':
		object := container(b, C.PX_OBJ, &b.pairs, func() C.PxPair { return C.PxPair{key: b.string(), value: b.value()} })
		if len(pairsOf(object)) >= C.PRX_PX_LARGE {
			C.prx_px_index_new_object(b.arena, object)
		}
		return object
	}
	switch word := b.token(); word {
	case "null":
		return newValue(b.arena, C.PX_NULL, false)
	case "true", "false":
		return newValue(b.arena, C.PX_BOOL, word == "true")
	default:
		number, err := strconv.ParseFloat(word, 64)
		if err != nil {
			b.err = fault.New(fault.JSONCapacity, "%.40s is beyond the range of a double", word)
		}
		return newValue(b.arena, C.PX_NUM, number)
	}
}

// container builds an array or an object. Its children gather on a stack until their number is known.
func container[T any](b *builder, kind C.PxType, stack *[]T, readChild func() T) *C.PxValue {
	start := len(*stack)
	for b.rest = b.rest[1:]; b.next() != ']' && b.rest[0] != '}'; {
		child := readChild()
		*stack = append(*stack, child)
	}
	v := newContainer(b.arena, kind, (*stack)[start:])
	b.rest, *stack = b.rest[1:], (*stack)[:start]
	return v
}

// stringify gives the compact text of a value. The limits end a cycle.
func stringify(v *C.PxValue) (string, error) {
	var w writer
	if !w.value(v, 0) {
		return "", fault.New(fault.JSONCapacity, "the value nests deeper than %d, or is longer than %d bytes", jsonLimits().Depth, jsonLimits().MaxBytes())
	}
	return string(w), nil
}

type writer []byte

// value writes v, and reports whether the text is still within the limits.
func (w *writer) value(v *C.PxValue, depth int) bool {
	switch {
	case is(v, C.PX_BOOL):
		*w = strconv.AppendBool(*w, *as[bool](v))
	case is(v, C.PX_NUM):
		w.number(*as[float64](v))
	case is(v, C.PX_STR):
		*w = jsontext.AppendString(*w, copyText(*as[*C.char](v)))
	case is(v, C.PX_ARR):
		items := itemsOf(v)
		return w.container("[]", len(items), depth, func(i int) *C.PxValue { return items[i] })
	case is(v, C.PX_OBJ):
		pairs := pairsOf(v)
		return w.container("{}", len(pairs), depth, func(i int) *C.PxValue {
			*w = append(jsontext.AppendString(*w, copyText(pairs[i].key)), ':')
			return pairs[i].value
		})
	default:
		*w = append(*w, "null"...)
	}
	return len(*w) <= jsonLimits().MaxBytes()
}

// container writes an array or an object. begin writes what comes before a child, and gives that child.
func (w *writer) container(brackets string, count, depth int, begin func(i int) *C.PxValue) bool {
	if depth == jsonLimits().Depth {
		return false
	}
	*w = append(*w, brackets[0])
	for i := range count {
		if i > 0 {
			*w = append(*w, ',')
		}
		if !w.value(begin(i), depth+1) {
			return false
		}
	}
	*w = append(*w, brackets[1])
	return len(*w) <= jsonLimits().MaxBytes()
}

// number writes an integer with all its digits, and any other number with the fewest that read back the same.
func (w *writer) number(number float64) {
	switch size := math.Abs(number); {
	case math.IsNaN(number) || math.IsInf(number, 0):
		*w = append(*w, "null"...)
	case size >= 1e21 || size != 0 && size < 1e-6:
		*w = strconv.AppendFloat(*w, number, 'e', -1, 64)
	case size > 1<<53:
		*w = strconv.AppendFloat(*w, number, 'f', 0, 64)
	default:
		*w = strconv.AppendFloat(*w, number, 'f', -1, 64)
	}
}

//export prx_px_parse
func prx_px_parse(arena *C.PxArena, json *C.prx_str) address {
	return giveMemory(func() (*C.PxValue, error) { return parse(arena, C.GoString(json)) })
}

//export prx_px_stringify
func prx_px_stringify(arena *C.PxArena, v *C.PxValue) address {
	return giveMemory(func() (*C.char, error) {
		text, err := stringify(v)
		return arenaText(arena, text), err
	})
}

//export prx_px_extract_json
func prx_px_extract_json(arena *C.PxArena, answer *C.prx_str) address {
	return giveMemory(func() (*C.PxValue, error) {
		// structured.Extract takes the likeliest JSON, but the C Core's callers count on the first.
		text := C.GoString(answer)
		if start := strings.IndexAny(text, "{["); start >= 0 {
			for first := range jsontext.Elements("[" + text[start:]) {
				return parse(arena, first)
			}
		}
		return nil, nil
	})
}
