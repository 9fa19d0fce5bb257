package plugin

import (
	"reflect"
	"strconv"
	"strings"

	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/jsontext"
)

// decode fills a manifest from checked JSON. A JSON library would take "ID" for "id", and let null
// stand in a list.
func decode(raw string, manifest *Manifest) error {
	return decodeValue(raw, reflect.ValueOf(manifest).Elem(), "manifest")
}

func decodeValue(raw string, into reflect.Value, at string) error {
	switch into.Kind() {
	case reflect.Pointer:
		into.Set(reflect.New(into.Type().Elem()))
		return decodeValue(raw, into.Elem(), at)
	case reflect.Struct:
		return decodeObject(raw, into, at)
	case reflect.Slice:
		return decodeArray(raw, into, at)
	case reflect.String:
		if raw[0] != '"' {
			return invalid(at, "must be a string")
		}
		into.SetString(jsontext.Unquote(raw))
	default:
		n, err := strconv.ParseInt(raw, 10, 64)
		if err != nil {
			return invalid(at, "must be an integer")
		}
		into.SetInt(n)
	}
	return nil
}

func decodeObject(raw string, into reflect.Value, at string) error {
	if raw[0] != '{' {
		return invalid(at, "must be an object")
	}
	for key, value := range jsontext.Members(raw) {
		field := fieldNamed(into, key)
		if !field.IsValid() {
			return fault.New(fault.InvalidManifest, "%s has the unknown field %.100q", at, key)
		}
		if value == "null" { // how other Cores write an absent list
			continue
		}
		if err := decodeValue(value, field, at+"."+key); err != nil {
			return err
		}
	}
	return nil
}

func decodeArray(raw string, into reflect.Value, at string) error {
	if raw[0] != '[' {
		return invalid(at, "must be an array")
	}
	for value := range jsontext.Elements(raw) {
		i := into.Len()
		into.Grow(1)
		into.SetLen(i + 1)
		if err := decodeValue(value, into.Index(i), item(at, i)); err != nil {
			return err
		}
	}
	return nil
}

func fieldNamed(object reflect.Value, key string) reflect.Value {
	for i := range object.NumField() {
		if name, _, _ := strings.Cut(object.Type().Field(i).Tag.Get("json"), ","); name == key {
			return object.Field(i)
		}
	}
	return reflect.Value{}
}

func item(list string, i int) string { return list + "[" + strconv.Itoa(i) + "]" }

func invalid(at, rule string) error { return fault.New(fault.InvalidManifest, "%s %s", at, rule) }
