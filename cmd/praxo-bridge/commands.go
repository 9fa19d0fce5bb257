package main

import (
	"cmp"

	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/core/plugin"
	"github.com/libpraxo/libpraxo/core/schema"
	"github.com/libpraxo/libpraxo/core/toolcall"
	"github.com/libpraxo/libpraxo/core/wire"
)

// commands are those that read a request.
var commands = map[string]func(request) (wire.Object, error){
	"toolcall parse":      parseCall,
	"toolcall strip":      stripCalls,
	"jsonschema validate": validateData,
	"plugin validate":     validateManifest,
}

func parseCall(given request) (wire.Object, error) {
	content, err := given.text("content")
	found := wire.JSON("null")
	if call, ok := toolcall.Parse(content); ok {
		found = wire.Open(nil).String("name", call.Name).Raw("input", call.Input).JSON()
	}
	return wire.Open(nil).Raw("call", found), err
}

func stripCalls(given request) (wire.Object, error) {
	content, err := given.text("content")
	return wire.Open(nil).String("text", toolcall.Strip(content)), err
}

func validateData(given request) (wire.Object, error) {
	text, schemaErr := given.value("schema")
	data, dataErr := given.value("data")
	if err := cmp.Or(schemaErr, dataErr); err != nil {
		return nil, err
	}
	compiled, err := schema.Compile(text, schema.Contract, jsontext.Limits{})
	if err != nil {
		return nil, err
	}
	violations, err := compiled.Validate(data)
	paths := wire.Open(nil).Bool("valid", len(violations) == 0).Key("errorPaths")
	return wire.AppendList(paths, violations, func(v schema.Violation, dst []byte) []byte {
		return jsontext.AppendString(dst, v.Path)
	}), err
}

func validateManifest(given request) (wire.Object, error) {
	text, err := given.value("manifest")
	// Callers write an unused "raw" as empty or null.
	if raw := given["raw"]; raw != "" && (err != nil || raw != `""` && raw != "null") {
		text, err = given.text("raw")
	}
	if err != nil {
		return nil, fault.New(codeJSON, `the request needs "manifest", or "raw" as a string`)
	}
	manifest, err := plugin.Parse(text, plugin.Unsigned)
	if err != nil {
		return wire.Open(nil).Bool("valid", false).String("error", fault.From(err, fault.InvalidManifest).Message), nil
	}
	return wire.Open(nil).Bool("valid", true).String("id", manifest.ID).String("kind", manifest.Kind), nil
}
