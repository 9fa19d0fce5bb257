// Package cel compiles the expressions of a policy from the Common Expression Language.
//
// It departs from the standard in one way: there is one kind of number, and it is exact. The type checker
// is told that every number is an int, and the operators are replaced by ones that take any number.
package cel

import (
	"fmt"
	"strings"
	"sync"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/functions"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
	"cel.dev/cel-go/ext"

	"github.com/libpraxo/libpraxo/adapters/rules"
	"github.com/libpraxo/libpraxo/core/cache"
	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/paths"
	"github.com/libpraxo/libpraxo/core/wire"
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
		cel.Variable("model", cel.StringType),
		cel.Variable("agent", cel.StringType),
		cel.Variable("risk", cel.StringType),
		cel.Variable("labels", cel.ListType(cel.StringType)),
		cel.Variable("facts", cel.MapType(cel.StringType, cel.ListType(cel.DynType))),
		cel.Variable("result", cel.DynType),
		cel.Function(grantedFunction, cel.Overload("granted_path", []*cel.Type{cel.StringType, cel.StringType}, cel.BoolType)),
		cel.Function(numberFunction, cel.Overload("to_number", []*cel.Type{cel.DynType}, cel.IntType, cel.UnaryBinding(toNumber))),
		cel.OptionalTypes(),
		ext.Strings(),
		cel.ASTValidators(cel.ValidateDurationLiterals(), cel.ValidateTimestampLiterals()),
	)
})

type expression struct {
	names
	program    cel.Program
	costLimit  uint64
	readsFiles bool
	size       int // of its patterns
}

// recent has expressions by their size: the bytes of the source, the instructions of the patterns, and entryOverhead.
var recent = cache.Cache[recipe, *expression]{Capacity: 512 << 10}

const entryOverhead = 256

// recipe is all that an expression depends on, unless it reads files.
type recipe struct {
	source    string
	use       rules.Use
	costLimit uint64
}

// Compile is a rules.Compiler. An error gives the line and column in source.
func Compile(source string, use rules.Use, grants *paths.Checker, costLimit uint64) (rules.Expression, error) {
	if e := recent.Get(recipe{source, use, costLimit}); e != nil {
		return e, nil
	}
	source = strings.Clone(source) // or the cache would keep the whole configuration
	e, err := compile(source, use, grants, costLimit)
	if err != nil {
		return nil, err
	}
	if !e.readsFiles {
		recent.Put(recipe{source, use, costLimit}, e, len(source)+e.size+entryOverhead)
	}
	return e, nil
}

func compile(source string, use rules.Use, grants *paths.Checker, costLimit uint64) (_ *expression, err error) {
	defer fault.Recover(&err)
	env, err := language()
	if err != nil {
		return nil, err
	}
	parsed, issues := env.Parse(source)
	if issues.Err() != nil {
		return nil, issues.Err()
	}
	prepared, err := prepare(parsed, use)
	if err != nil {
		return nil, err
	}
	checked, issues := env.Check(parsed)
	if issues.Err() != nil {
		return nil, issues.Err()
	}
	if kind := checked.OutputType().Kind(); use.Condition && kind != types.BoolKind && kind != types.DynKind {
		return nil, fmt.Errorf("the condition gives %s, not true or false", checked.OutputType())
	} else if use.Amount && kind != types.IntKind && kind != types.DynKind {
		return nil, fmt.Errorf("the amount is %s, not a number", checked.OutputType())
	}

	prices := tariff(costLimit)
	replaced, err := replacements(env, checked, grants, prices)
	if err != nil {
		return nil, err
	}
	options := []cel.ProgramOption{
		cel.Functions(replaced...), //nolint:staticcheck // no other option replaces an operator and keeps its declarations
		cel.CustomDecoratorV2(prepared.substitute),
		cel.CustomDecoratorV2(prices.guardEquality),
	}
	if prepared.counted { // counting costs more than to read a field, which the scope bounds by itself
		options = append(options, cel.CostTracking(prices), cel.CostLimit(costLimit))
	}
	program, err := env.Program(checked, options...)
	if err != nil {
		return nil, err
	}
	return &expression{names: prepared.names, program: program, costLimit: costLimit, readsFiles: prepared.readsFiles, size: prepared.size}, nil
}

// replacements gives the implementations that take the place of the library's, for the functions that are called.
func replacements(env *cel.Env, checked *cel.Ast, grants *paths.Checker, prices tariff) (replaced []*functions.Overload, _ error) {
	called := map[string]bool{}
	for _, call := range ast.MatchDescendants(ast.NavigateAST(checked.NativeRep()), ast.KindMatcher(ast.CallKind)) {
		called[call.AsCall().FunctionName()] = true
	}
	if called[grantedFunction] {
		replaced = append(replaced, &functions.Overload{Operator: grantedFunction, Binary: granted(grants)})
	}
	for name, declaration := range env.Functions() {
		if !called[name] {
			continue
		}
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

// Instant reports whether the expression leaves the file system alone.
func (e *expression) Instant() bool { return !e.readsFiles }

// Reads implements rules.Expression.
func (e *expression) Reads() (labels, facts []string) { return e.labels, e.facts }

// evaluate gives what read makes of the expression's value, which is valid only until then. The library turns a
// panic into an error.
func evaluate[T any](e *expression, in rules.Input, read func(ref.Val) (T, error)) (value T, err error) {
	variables := newScope(in, e)
	defer variables.release()
	defer fault.Recover(&err) // listing a value may pass the cost limit
	result, _, err := e.program.Eval(variables)
	if err == nil {
		value, err = read(result)
	}
	if variables.unreadable != nil {
		var none T
		return none, variables.unreadable
	}
	return value, err
}

// Holds implements rules.Expression.
func (e *expression) Holds(in rules.Input) (bool, error) {
	return evaluate(e, in, func(result ref.Val) (bool, error) {
		holds, ok := result.(types.Bool)
		if !ok {
			return false, fmt.Errorf("the condition gives %s, not true or false", typeName(result))
		}
		return bool(holds), nil
	})
}

// Amount implements rules.Expression.
func (e *expression) Amount(in rules.Input) (wire.Amount, error) {
	return evaluate(e, in, func(result ref.Val) (wire.Amount, error) {
		if !isNumber(result) {
			return "", fmt.Errorf("the amount is %s, not a number", typeName(result))
		}
		return amount(result), nil
	})
}

// Values implements rules.Expression.
func (e *expression) Values(in rules.Input) ([]wire.JSON, error) {
	return evaluate(e, in, func(result ref.Val) (values []wire.JSON, err error) {
		if optional, ok := result.(*types.Optional); ok && !optional.HasValue() || result == types.NullValue {
			return nil, nil
		} else if ok {
			result = optional.GetValue()
		}
		list, isList := result.(traits.Lister)
		if !isList {
			return appendScalar(nil, result)
		}
		for each := list.Iterator(); err == nil && each.HasNext() == types.True; {
			values, err = appendScalar(values, each.Next())
		}
		return values, err
	})
}

func appendScalar(values []wire.JSON, item ref.Val) ([]wire.JSON, error) {
	if value := scalar(item); value != "" {
		return append(values, value), nil
	}
	return nil, fmt.Errorf("the value is %s, not a string, a number or a boolean", typeName(item))
}

func typeName(value ref.Val) string { return value.Type().TypeName() }
