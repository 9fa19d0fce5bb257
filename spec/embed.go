// Package spec gives programs the schemas in this folder.
package spec

import _ "embed" // for the directives below

// Config is the JSON Schema of an agent's configuration.
//
//go:embed config.schema.json
var Config string

// Options is the JSON Schema of a run's options. It refers to Config as config.schema.json.
//
//go:embed options.schema.json
var Options string
