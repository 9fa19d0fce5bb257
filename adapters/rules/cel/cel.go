// Package cel compiles the conditions of rules from the Common Expression Language.
//
// It departs from the standard in one way: there is one kind of number, and it is exact. The type checker
// is told that every number is an int, and the operators are replaced by ones that take any number.
package cel

import (
	"fmt"
	"sync"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/functions"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/ext"

	"github.com/libpraxo/libpraxo/adapters/rules"
	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/paths"
)

// The functions that libpraxo adds.
const (
	grantedFunction = "granted"
	numberFunction  = "number"
)

// language is built for the first condition, and shared by all.
var language = sync.OnceValues(func() (*cel.Env, error) {
	object := cel.MapType(cel.StringType, cel.DynType)
	return cel.NewEnv(
		cel.Variable("args", object),
		cel.Variable("attributes", object),
		cel.Variable("session", cel.MapType(cel.StringType, cel.StringType)),
		cel.Variable("tool", cel.StringType),
		cel.Function(grantedFunction, cel.Overload("granted_path", []*cel.Type{cel.StringType, cel.StringType}, cel.BoolType)),
		cel.Function(numberFunction, cel.Overload("to_number", []*cel.Type{cel.DynType}, cel.IntType, cel.UnaryBinding(toNumber))),
		cel.OptionalTypes(),
		ext.Strings(),
		cel.ASTValidators(cel.ValidateDurationLiterals(), cel.ValidateTimestampLiterals()),
	)
})

type condition struct {
	program    cel.Program
	costLimit  uint64
	readsFiles bool
}

// Compile is a rules.Compiler. An error gives the line and column in source.
func Compile(source string, grants *paths.Checker, costLimit uint64) (_ rules.Condition, err error) {
	defer fault.Recover(&err)
	env, err := language()
	if err != nil {
		return nil, err
	}
	parsed, issues := env.Parse(source)
	if issues.Err() != nil {
		return nil, issues.Err()
	}
	prepared, err := prepare(parsed)
	if err != nil {
		return nil, err
	}
	checked, issues := env.Check(parsed)
	if issues.Err() != nil {
		return nil, issues.Err()
	}
	if kind := checked.OutputType().Kind(); kind != types.BoolKind && kind != types.DynKind {
		return nil, fmt.Errorf("the condition gives %s, not true or false", checked.OutputType())
	}

	prices := tariff(costLimit)
	replaced, err := replacements(env, grants, prices)
	if err != nil {
		return nil, err
	}
	program, err := env.Program(checked,
		cel.Functions(replaced...), //nolint:staticcheck // no other option replaces an operator and keeps its declarations
		cel.CustomDecoratorV2(prepared.substitute),
		cel.CustomDecoratorV2(prices.guardEquality),
		cel.CostTracking(prices),
		cel.CostLimit(costLimit),
	)
	if err != nil {
		return nil, err
	}
	return &condition{program: program, costLimit: costLimit, readsFiles: prepared.readsFiles}, nil
}

// replacements gives the implementations that take the place of the library's.
func replacements(env *cel.Env, grants *paths.Checker, prices tariff) ([]*functions.Overload, error) {
	replaced := []*functions.Overload{{Operator: grantedFunction, Binary: granted(grants)}}
	for name, declaration := range env.Functions() {
		standard, err := declaration.Bindings()
		if err != nil {
			return nil, err
		}
		for _, overload := range standard {
			if own := prices.guard(name, withOwnValues(name, overload)); own != overload {
				replaced = append(replaced, own)
			}
		}
	}
	return replaced, nil
}

// Instant reports whether the condition leaves the file system alone.
func (c *condition) Instant() bool { return !c.readsFiles }

// Holds evaluates the condition. The library turns a panic into an error.
func (c *condition) Holds(action *core.Action) (bool, error) {
	variables := newScope(action, c.costLimit)
	defer variables.release()
	result, _, err := c.program.Eval(variables)
	if variables.unreadable != nil {
		return false, variables.unreadable
	}
	if err != nil {
		return false, err
	}
	holds, ok := result.(types.Bool)
	if !ok {
		return false, fmt.Errorf("the condition gives %s, not true or false", typeName(result))
	}
	return bool(holds), nil
}

func typeName(value ref.Val) string { return value.Type().TypeName() }
