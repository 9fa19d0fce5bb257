package main

// #include "px_bridge.h"
import "C"

import (
	"math"
	"strconv"
	"strings"
	"unsafe"

	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/jsontext"
)

// pxLimits allow the deepest nesting that is safe, since the C Core's interface has no way to raise a limit.
func pxLimits() jsontext.Limits { return jsontext.Limits{Depth: C.PRX_PX_MAX_DEPTH} }

// pxChildren is the member of a value's union for an array or an object.
type pxChildren[T any] struct {
	first *T
	count C.size_t
}

// pxAs gives a member of a value's union.
func pxAs[T any](v *C.PxValue) *T { return (*T)(unsafe.Pointer(&v.as)) }

func pxIs(v *C.PxValue, kind C.PxType) bool { return v != nil && v._type == kind }

func pxChildrenOf[T any](v *C.PxValue, kind C.PxType) []T {
	if !pxIs(v, kind) || pxAs[pxChildren[T]](v).count == 0 { // an empty value built by hand may have no pointer
		return nil
	}
	return pxList(pxAs[pxChildren[T]](v).first, pxAs[pxChildren[T]](v).count)
}

// pxItems gives the items of an array, and nothing for any other value.
func pxItems(v *C.PxValue) []*C.PxValue { return pxChildrenOf[*C.PxValue](v, C.PX_ARR) }

// pxPairs gives the pairs of an object, and nothing for any other value.
func pxPairs(v *C.PxValue) []C.PxPair { return pxChildrenOf[C.PxPair](v, C.PX_OBJ) }

func pxNew[T any](arena *C.PxArena, kind C.PxType, member T) *C.PxValue {
	v := &pxMake[C.PxValue](arena, 1)[0]
	v._type, *pxAs[T](v) = kind, member
	return v
}

func pxContainer[T any](arena *C.PxArena, kind C.PxType, children []T) *C.PxValue {
	first, count := pxMap(arena, children, func(child T) T { return child })
	return pxNew(arena, kind, pxChildren[T]{first, count})
}

// pxParse makes the value of a JSON text.
func pxParse(arena *C.PxArena, text string) (*C.PxValue, error) {
	canonical, err := pxLimits().Canonical(text)
	if err != nil {
		return nil, err
	}
	return pxBuild(arena, canonical)
}

// pxBuild makes the value of a text that is checked, and has no duplicate key.
func pxBuild(arena *C.PxArena, checked string) (*C.PxValue, error) {
	b := pxBuilder{arena: arena, rest: checked}
	if v := b.value(); b.err == nil {
		return v, nil
	}
	return nil, b.err
}

// pxBuilder goes through checked text once. jsontext.Members would pass over a nested value once for each level.
type pxBuilder struct {
	arena *C.PxArena
	rest  string
	items []*C.PxValue // of all the arrays that are open
	pairs []C.PxPair
	err   error
}

// next steps over space and separators, and gives the first byte of the next token.
func (b *pxBuilder) next() byte {
	for b.rest[0] <= ' ' || b.rest[0] == ',' || b.rest[0] == ':' {
		b.rest = b.rest[1:]
	}
	return b.rest[0]
}

func (b *pxBuilder) take(length int) (token string) {
	token, b.rest = b.rest[:length], b.rest[length:]
	return token
}

func (b *pxBuilder) string() *C.char {
	end := 1
	for ; b.rest[end] != '"'; end++ {
		if b.rest[end] == '\\' {
			end++
		}
	}
	return pxString(b.arena, jsontext.Unquote(b.take(end+1)))
}

func (b *pxBuilder) value() *C.PxValue {
	switch b.next() {
	case '"':
		return pxNew(b.arena, C.PX_STR, b.string())
	case '[':
		return b.array()
	case '{':
		return b.object()
	}
	length := strings.IndexAny(b.rest, ",]} \t\r\n")
	if length < 0 {
		length = len(b.rest)
	}
	switch word := b.take(length); word {
	case "null":
		return pxNew(b.arena, C.PX_NULL, false)
	case "true", "false":
		return pxNew(b.arena, C.PX_BOOL, word == "true")
	default:
		number, err := strconv.ParseFloat(word, 64)
		if err != nil {
			b.err = fault.New(fault.JSONCapacity, "%.40s is beyond the range of a double", word)
		}
		return pxNew(b.arena, C.PX_NUM, number)
	}
}

func (b *pxBuilder) array() *C.PxValue {
	start := len(b.items)
	for b.take(1); b.next() != ']'; {
		item := b.value()
		b.items = append(b.items, item)
	}
	b.take(1)
	array := pxContainer(b.arena, C.PX_ARR, b.items[start:])
	b.items = b.items[:start]
	return array
}

func (b *pxBuilder) object() *C.PxValue {
	start := len(b.pairs)
	for b.take(1); b.next() != '}'; {
		pair := C.PxPair{key: b.string(), value: b.value()}
		b.pairs = append(b.pairs, pair)
	}
	b.take(1)
	object := pxContainer(b.arena, C.PX_OBJ, b.pairs[start:])
	if len(b.pairs)-start >= C.PRX_PX_LARGE {
		C.prx_px_index_new_object(b.arena, object)
	}
	b.pairs = b.pairs[:start]
	return object
}

// pxJSON gives the compact text of a value. The limits end a cycle.
func pxJSON(v *C.PxValue) (string, error) {
	var w pxWriter
	if !w.value(v, 0) {
		return "", fault.New(fault.JSONCapacity, "the value nests deeper than %d, or is longer than %d bytes", pxLimits().Depth, pxLimits().MaxBytes())
	}
	return string(w), nil
}

type pxWriter []byte

// value writes v, and reports whether the text is still within the limits.
func (w *pxWriter) value(v *C.PxValue, depth int) bool {
	switch {
	case pxIs(v, C.PX_BOOL):
		*w = strconv.AppendBool(*w, *pxAs[bool](v))
	case pxIs(v, C.PX_NUM):
		w.number(*pxAs[float64](v))
	case pxIs(v, C.PX_STR):
		*w = jsontext.AppendString(*w, pxText(*pxAs[*C.char](v)))
	case pxIs(v, C.PX_ARR):
		items := pxItems(v)
		return w.container("[]", len(items), depth, func(i int) *C.PxValue { return items[i] })
	case pxIs(v, C.PX_OBJ):
		pairs := pxPairs(v)
		return w.container("{}", len(pairs), depth, func(i int) *C.PxValue {
			*w = append(jsontext.AppendString(*w, pxText(pairs[i].key)), ':')
			return pairs[i].value
		})
	default:
		*w = append(*w, "null"...)
	}
	return len(*w) <= pxLimits().MaxBytes()
}

// container writes an array or an object. begin writes what comes before a child, and gives that child.
func (w *pxWriter) container(brackets string, count, depth int, begin func(i int) *C.PxValue) bool {
	if depth == pxLimits().Depth {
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
	return len(*w) <= pxLimits().MaxBytes()
}

// number writes an integer with all its digits, and any other number with the fewest that read back the same.
func (w *pxWriter) number(number float64) {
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
func prx_px_parse(arena *C.PxArena, json *C.prx_str) C.prx_address {
	return pxGive(func() (*C.PxValue, error) { return pxParse(arena, C.GoString(json)) })
}

//export prx_px_stringify
func prx_px_stringify(arena *C.PxArena, v *C.PxValue) C.prx_address {
	return pxGive(func() (*C.char, error) {
		text, err := pxJSON(v)
		return pxString(arena, text), err
	})
}

//export prx_px_extract_json
func prx_px_extract_json(arena *C.PxArena, answer *C.prx_str) C.prx_address {
	return pxGive(func() (*C.PxValue, error) {
		// structured.Extract takes the likeliest JSON, but the C Core's callers count on the first.
		text := C.GoString(answer)
		if start := strings.IndexAny(text, "{["); start >= 0 {
			for first := range jsontext.Elements("[" + text[start:]) {
				return pxParse(arena, first)
			}
		}
		return nil, nil
	})
}
