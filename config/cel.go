//go:build !praxo_no_cel

package config

import "github.com/libpraxo/libpraxo/adapters/rules/cel"

var compileCondition = cel.Compile
