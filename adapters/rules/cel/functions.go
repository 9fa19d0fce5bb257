package cel

import (
	"path/filepath"
	"regexp"
	"regexp/syntax"

	"cel.dev/cel-go/common/functions"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/overloads"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"

	"github.com/libpraxo/libpraxo/core/paths"
	"github.com/libpraxo/libpraxo/core/regex"
)

// withOwnValues teaches an overload of the named function our numbers and patterns, or gives it back as it is.
func withOwnValues(name string, standard *functions.Overload) *functions.Overload {
	if operate := numericOperator(name); operate != nil {
		return &functions.Overload{Operator: standard.Operator, Binary: func(a, b ref.Val) ref.Val {
			if isNumber(a) && isNumber(b) {
				return operate(a, b)
			}
			if !isNumber(a) && !isNumber(b) && a.Type().HasTrait(standard.OperandTrait) {
				return standard.Binary(a, b)
			}
			symbol, _ := operators.FindReverse(name)
			return types.NewErr("%s %s %s is not defined", typeName(a), symbol, typeName(b))
		}}
	}
	switch name {
	case operators.Negate:
		return forNumbers(standard, func(n ref.Val) ref.Val { return subtract(types.IntZero, n) })
	case overloads.TypeConvertInt:
		return forNumbers(standard, truncate)
	case overloads.TypeConvertString:
		return forNumbers(standard, func(n ref.Val) ref.Val { return n.ConvertToType(types.StringType) })
	case overloads.Matches:
		return &functions.Overload{Operator: standard.Operator, Binary: matches}
	}
	return standard
}

// forNumbers replaces what a function of one argument does with a number.
func forNumbers(standard *functions.Overload, own functions.UnaryOp) *functions.Overload {
	return &functions.Overload{Operator: standard.Operator, Unary: func(value ref.Val) ref.Val {
		if isNumber(value) {
			return own(value)
		}
		return invoke(standard, value)
	}}
}

// invoke calls an overload as the interpreter would.
func invoke(overload *functions.Overload, args ...ref.Val) ref.Val {
	switch {
	case overload.OperandTrait != 0 && !args[0].Type().HasTrait(overload.OperandTrait):
		return types.NewErr("no such overload: %s of %s", overload.Operator, typeName(args[0]))
	case len(args) == 1 && overload.Unary != nil:
		return overload.Unary(args[0])
	case len(args) == 2 && overload.Binary != nil:
		return overload.Binary(args[0], args[1])
	}
	return overload.Function(args...)
}

// pattern is a string literal that has been compiled as a regular expression.
type pattern struct {
	types.String
	compiled *regexp.Regexp
	steps    int // the size of its program: the most that one byte of text can cost
	size     int // its memory, in instructions
}

func newPattern(source types.String) (*pattern, error) {
	tree, err := syntax.Parse(string(source), syntax.Perl)
	if err != nil {
		return nil, err
	}
	program, err := syntax.Compile(tree.Simplify())
	if err != nil {
		return nil, err
	}
	compiled, err := regex.Compile(string(source), tree)
	return &pattern{source, compiled, len(program.Inst), len(program.Inst) + regex.ClassSize(tree)}, err
}

func matches(text, expression ref.Val) ref.Val {
	subject, ok := text.(types.String)
	if !ok {
		return types.NewErr("matches needs a string, not %s", typeName(text))
	}
	return types.Bool(expression.(*pattern).compiled.MatchString(string(subject)))
}

// granted makes the function granted(path, need).
func granted(grants *paths.Checker) functions.BinaryOp {
	return func(target, access ref.Val) ref.Val {
		path, isPath := target.(types.String)
		need, isNeed := access.(types.String)
		if !isPath || !isNeed {
			return types.NewErr("granted needs two strings, not %s and %s", typeName(target), typeName(access))
		}
		// The tool may start a relative or ~ path from anywhere.
		if !filepath.IsAbs(string(path)) {
			return types.False
		}
		// The system follows a link before it folds .., and many tools fold first. Both must stay inside.
		decision, err := grants.Check(string(path), string(need))
		if folded := filepath.Clean(string(path)); decision.Allowed && folded != string(path) {
			decision, err = grants.Check(folded, string(need))
		}
		if err != nil {
			return types.WrapErr(err)
		}
		return types.Bool(decision.Allowed)
	}
}
