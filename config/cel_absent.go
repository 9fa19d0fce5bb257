//go:build praxo_no_cel

package config

import "github.com/libpraxo/libpraxo/adapters/rules"

// compileCondition is nil, so that a rule with a condition is FEATURE_UNAVAILABLE.
var compileCondition rules.Compiler
