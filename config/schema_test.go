package config

import (
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/libpraxo/libpraxo/adapters/mcp"
	"github.com/libpraxo/libpraxo/adapters/otel"
	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/core/schema"
	"github.com/libpraxo/libpraxo/core/wire"
	"github.com/libpraxo/libpraxo/spec"
)

// fieldsOf gives a struct's fields by their JSON keys.
func fieldsOf(t reflect.Type) map[string]reflect.Type {
	fields := map[string]reflect.Type{}
	for _, field := range reflect.VisibleFields(t) {
		key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if key == "" {
			key = strings.ToLower(field.Name)
		}
		if !field.Anonymous && key != "-" {
			fields[key] = field.Type
		}
	}
	return fields
}

func compareSchema(t *testing.T, path string, s *schemaNode, goType reflect.Type) {
	if goType.Kind() == reflect.Pointer {
		goType = goType.Elem()
	}
	want := "integer"
	switch goType.Kind() {
	case reflect.Struct:
		want = "object"
		fields := fieldsOf(goType)
		if goType == reflect.TypeFor[wire.ContentBlock]() {
			fields["mime_type"] = fields["mimeType"] // an alias that is only read
			delete(fields, "sha256")                 // only a store writes it
		}
		if path == "config" {
			fields["$schema"] = reflect.TypeFor[string]() // for editors alone
		}
		if a, b := slices.Sorted(maps.Keys(s.properties)), slices.Sorted(maps.Keys(fields)); !slices.Equal(a, b) {
			t.Errorf("%s: the schema has %v, and %v has %v", path, a, goType, b)
			return
		}
		for key, field := range fields {
			compareSchema(t, path+"."+key, s.properties[key](), field)
		}
	case reflect.Map:
		want = "object"
		compareSchema(t, path+".*", s.others(), goType.Elem())
	case reflect.Slice:
		want = "array"
		compareSchema(t, path+"[]", s.items(), goType.Elem())
	case reflect.String:
		want = "string"
	case reflect.Bool:
		want = "boolean"
	case reflect.Float64:
		want = "number"
	}
	if goType == reflect.TypeFor[wire.Amount]() {
		want = "number"
	}
	if goType != reflect.TypeFor[wire.JSON]() && !slices.Contains(s.types, want) {
		t.Errorf("%s: the schema takes %v, and the field is %v", path, s.types, goType)
	}
}

func TestTheSchemasAndTheStructsHaveTheSameKeys(t *testing.T) {
	compareSchema(t, "config", configSchema(), reflect.TypeFor[document]())
	compareSchema(t, "options", optionsSchema(), reflect.TypeFor[optionsDocument]())
	for key, goType := range map[string]reflect.Type{
		"model":      reflect.TypeFor[modelSettings](),
		"memory":     reflect.TypeFor[memorySettings](),
		"toolSearch": reflect.TypeFor[core.ToolSearch](),
		"pii":        reflect.TypeFor[piiSettings](),
		"store":      reflect.TypeFor[storeSettings](),
		"telemetry":  reflect.TypeFor[otel.Config](),
		"mcpServers": reflect.TypeFor[map[string]mcp.Server](),
	} {
		compareSchema(t, key, configSchema().properties[key](), goType)
	}
}

func TestAScriptedResponseHasTheWiresKeys(t *testing.T) {
	response := modelSchema().properties["responses"]().items()
	keys := slices.Concat(slices.Collect(maps.Keys(fieldsOf(reflect.TypeFor[wire.Message]()))),
		slices.Collect(maps.Keys(fieldsOf(reflect.TypeFor[wire.Usage]()))), slices.Collect(maps.Keys(fieldsOf(reflect.TypeFor[wire.Response]()))))
	slices.Sort(keys)
	if got := slices.Sorted(maps.Keys(response.properties)); !slices.Equal(got, keys) {
		t.Errorf("the schema has %v, and the wire %v", got, keys)
	}
	compareSchema(t, "toolCalls", response.properties["toolCalls"](), reflect.TypeFor[[]wire.ToolCall]())
}

func TestTheSchemasUseOnlyWhatShapesRead(t *testing.T) {
	var walk func(node string)
	walk = func(node string) {
		if member(node, "properties") != "" && member(node, "additionalProperties") != "false" {
			t.Errorf("an object with properties must be closed: %.80s", node)
		}
		for keyword, value := range jsontext.Members(node) {
			switch keyword + "=" + value {
			case "minimum=0", "minLength=1", "additionalProperties=false":
				continue
			}
			switch keyword {
			case "$schema", "title", "description", "type", "required", "enum":
			case "$ref":
				if referent(jsontext.Unquote(value)) == "" {
					t.Errorf("%s leads nowhere", value)
				}
			case "items", "additionalProperties":
				walk(value)
			case "anyOf":
				for choice := range jsontext.Elements(value) {
					walk(choice)
				}
			case "properties", "$defs":
				for _, inner := range jsontext.Members(value) {
					walk(inner)
				}
			default:
				t.Errorf("a schemaNode does not read %s: %s", keyword, value)
			}
		}
	}
	for _, text := range []string{spec.Config, spec.Options} {
		if canonical, err := (jsontext.Limits{}).Canonical(text); err != nil || canonical != text {
			t.Fatalf("a schema is no JSON, or repeats a key: %v", err)
		}
		walk(text)
	}
}

// FuzzShape holds our reading of the schema to a standard validator's. We may refuse more: a repeated key, and
// a number that its field cannot hold as written.
func FuzzShape(f *testing.F) {
	standard, err := schema.Compile(spec.Config, schema.Standard, jsontext.Limits{})
	if err != nil {
		f.Fatal(err)
	}
	values := []string{
		"null", "true", "0", "-0", "-1", "1.5", "1e999", `""`, `"report"`, "[]", `["a"]`, "[1]", "{}", `{"a": {}}`, `{"url": "u", "key": ""}`,
		`{"provider": "script", "topP": 1}`, `{"summarize": {"provider": "x"}}`, `{"summarize": "a:b"}`, `{"a": {"subagents": {"b": {"x": 1}}}}`,
	}
	for key := range configSchema().properties {
		for _, value := range values {
			f.Add(`{"` + key + `": ` + value + `}`)
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		ours := configSchema().validate("config", text, jsontext.Limits{})
		violations, err := standard.Validate(text)
		switch {
		case err != nil:
		case ours == nil && len(violations) > 0:
			t.Fatalf("we take %s, against %v", text, violations)
		case ours == nil:
			if err := decode(text, new(document)); err != nil {
				t.Fatalf("%s is valid, and cannot be decoded", text)
			}
		case len(violations) == 0 && !strings.Contains(ours.Error(), "twice") && !strings.Contains(ours.Error(), "64 bits"):
			t.Fatalf("only we refuse %s: %v", text, ours)
		}
	})
}
