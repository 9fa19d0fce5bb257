//go:build praxo_no_cel

package config

import "github.com/libpraxo/libpraxo/adapters/rules"

// conditions gives no compiler, so that a rule with a condition is FEATURE_UNAVAILABLE.
func conditions() rules.Compiler { return nil }
