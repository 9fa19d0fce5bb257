//go:build !praxo_no_cel

package config

import (
	"github.com/libpraxo/libpraxo/adapters/rules"
	"github.com/libpraxo/libpraxo/adapters/rules/cel"
)

func conditions() rules.Compiler { return cel.Compile }
