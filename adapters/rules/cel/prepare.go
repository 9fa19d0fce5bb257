package cel

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"text/scanner"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common"
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/overloads"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/interpreter"

	"github.com/libpraxo/libpraxo/adapters/rules"
	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/paths"
)

// preparation is what is learnt from a condition between parsing and type checking.
type preparation struct {
	constants  map[int64]ref.Val // the values that stand in for literals, by expression
	counted    bool              // it has a loop, or a call that is not cheap
	readsFiles bool
	names      names
	size       int // of its patterns

	source    []rune
	positions *ast.SourceInfo
}

// prepare rewrites a parsed condition so that every number has the type int, and finds the mistakes that
// the type checker cannot.
func prepare(parsed *cel.Ast, use rules.Use) (*preparation, error) {
	tree := parsed.NativeRep()
	p := &preparation{constants: map[int64]ref.Val{}, source: []rune(parsed.Source().Content()), positions: tree.SourceInfo()}
	issues := cel.NewIssuesWithSourceInfo(common.NewErrors(parsed.Source()), p.positions)
	for _, e := range ast.MatchDescendants(ast.NavigateAST(tree), ast.KindMatcher(ast.IdentKind)) {
		if err := p.names.read(e, use); err != nil {
			issues.ReportErrorAtID(e.ID(), "%s", err)
		}
	}
	ast.PostOrderVisit(tree.Expr(), ast.NewExprVisitor(func(e ast.Expr) {
		var err error
		switch e.Kind() {
		case ast.LiteralKind:
			err = p.literal(e)
		case ast.CallKind:
			p.counted, err = p.counted || !isCheap(e.AsCall()), p.call(e)
		case ast.ComprehensionKind:
			p.counted = true
		case ast.SelectKind:
			err = checkSessionField(e.AsSelect())
		case ast.MapKind:
			err = p.checkKeys(e.AsMap())
		case ast.StructKind: // a protobuf wrapper would bring floating point back
			err = errors.New("messages cannot be built")
		}
		if err != nil {
			issues.ReportErrorAtID(e.ID(), "%s", fault.From(err, fault.InvalidOptions).Message)
		}
	}))
	return p, issues.Err()
}

// isCheap reports whether a call costs no more than to read its operands: it is logic, or looks up a label or a fact.
func isCheap(call ast.CallExpr) bool {
	switch call.FunctionName() {
	case operators.LogicalAnd, operators.LogicalOr, operators.LogicalNot:
		return true
	case operators.In:
		list := call.Args()[1]
		return list.AsIdent() == "labels" || list.Kind() == ast.SelectKind && list.AsSelect().Operand().AsIdent() == "facts"
	}
	return false
}

func (p *preparation) literal(e ast.Expr) error {
	var text string
	switch value := e.AsLiteral().(type) {
	case types.Uint:
		text = fmt.Sprint(uint64(value))
	case types.Double:
		text = p.spelling(e)
	default:
		return nil
	}
	exact, err := parseNumber(text)
	p.constants[e.ID()] = exact
	e.SetKindCase(ast.NewExprFactory().NewLiteral(e.ID(), types.IntZero))
	return err
}

// spelling gives a floating-point literal as it was written, since the parser has already rounded it.
func (p *preparation) spelling(e ast.Expr) string {
	place, _ := p.positions.GetOffsetRange(e.ID())
	var tokens scanner.Scanner
	tokens.Init(strings.NewReader(string(p.source[place.Start:min(int(place.Start)+2*maxDigits, len(p.source))])))
	tokens.Error = func(*scanner.Scanner, string) {} // it would print; parseNumber reports instead
	if tokens.Scan() == '-' {
		tokens.Scan()
	}
	if e.AsLiteral().(types.Double) < 0 {
		return "-" + tokens.TokenText()
	}
	return tokens.TokenText()
}

func (p *preparation) call(e ast.Expr) error {
	call := e.AsCall()
	rename := func(name string) {
		if !call.IsMemberFunction() {
			e.SetKindCase(ast.NewExprFactory().NewCall(e.ID(), name, call.Args()...))
		}
	}
	if len(call.Args()) == 0 {
		return nil
	}
	last := call.Args()[len(call.Args())-1]
	text, isText := last.AsLiteral().(types.String)

	switch call.FunctionName() {
	case overloads.TypeConvertDouble:
		rename(numberFunction)
	case overloads.TypeConvertUint:
		rename(overloads.TypeConvertInt)
	case overloads.Matches:
		if !isText {
			return errors.New("the pattern of matches must be a string literal")
		}
		compiled, err := newPattern(text)
		if err != nil {
			return err
		}
		p.constants[last.ID()], p.size = compiled, p.size+compiled.size
	case grantedFunction:
		p.readsFiles = true
		if isText && len(call.Args()) == 2 {
			return paths.CheckAccess(string(text))
		}
	}
	return nil
}

func checkSessionField(selection ast.SelectExpr) error {
	if selection.Operand().AsIdent() == "session" && !slices.Contains(sessionFields[:], selection.FieldName()) {
		return fmt.Errorf("session has only %s", strings.Join(sessionFields[:], ", "))
	}
	return nil
}

// checkKeys keeps CEL's rule on keys, which the type checker no longer sees. A map would never find a decimal.
func (p *preparation) checkKeys(literal ast.MapExpr) error {
	for _, entry := range literal.Entries() {
		if _, is := p.constants[entry.AsMapEntry().Key().ID()].(*decimal); is {
			return errors.New("a number that is a map's key must be a 64-bit integer")
		}
	}
	return nil
}

// substitute puts the prepared constants into the program.
func (p *preparation) substitute(step interpreter.InterpretableV2) (interpreter.InterpretableV2, error) {
	if _, isConstant := step.(interpreter.InterpretableConst); isConstant && p.constants[step.ID()] != nil {
		return interpreter.NewConstValue(step.ID(), p.constants[step.ID()]), nil
	}
	return step, nil
}
