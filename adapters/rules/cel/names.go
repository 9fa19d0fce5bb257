package cel

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"

	"github.com/libpraxo/libpraxo/adapters/rules"
)

// names are the labels and facts that an expression reads, so that a mistyped one is found before any run.
type names struct{ labels, facts []string }

// read looks at one identifier.
func (n *names) read(e ast.NavigableExpr, use rules.Use) error {
	switch name := e.AsIdent(); {
	case binder(e) != nil:
	case name == "result" && !use.Result:
		return errors.New("only a fact can read a call's result")
	case name == "model":
		for _, text := range comparedWith(e, operators.Equals, operators.NotEquals) {
			if text != "" && !strings.Contains(text, ":") {
				return fmt.Errorf(`model is "provider:name", and so never %q`, text)
			}
		}
	case name == "facts":
		return n.readFact(e)
	case name == "labels":
		n.labels = append(n.labels, comparedWith(e, operators.In)...)
		n.labels = append(n.labels, comparedWith(e, operators.Equals, operators.NotEquals)...)
		return nil
	}
	// A loop's variable stands for each item of its range.
	if loop := binder(e); loop != nil && loop.IterVar() == e.AsIdent() && loop.IterRange().AsIdent() == "labels" {
		n.labels = append(n.labels, comparedWith(e, operators.In, operators.Equals, operators.NotEquals)...)
	}
	return nil
}

func (n *names) readFact(e ast.NavigableExpr) error {
	parent, _ := e.Parent()
	switch {
	case parent == nil:
	case parent.Kind() == ast.SelectKind && !parent.AsSelect().IsTestOnly():
		n.facts = append(n.facts, parent.AsSelect().FieldName())
		return nil
	case parent.Kind() == ast.CallKind && parent.AsCall().FunctionName() == operators.Index:
		if name, ok := parent.AsCall().Args()[1].AsLiteral().(types.String); ok {
			n.facts = append(n.facts, string(name))
			return nil
		}
	}
	return errors.New("name the fact, which is a list: VALUE in facts.NAME, or size(facts.NAME) > 0")
}

// binder gives the loop whose variable an identifier is, or nil.
func binder(e ast.NavigableExpr) ast.ComprehensionExpr {
	name := e.AsIdent()
	for parent, ok := e.Parent(); ok; parent, ok = e.Parent() {
		if loop := parent.AsComprehension(); parent.Kind() == ast.ComprehensionKind && loop.IterRange().ID() != e.ID() &&
			(loop.IterVar() == name || loop.IterVar2() == name || loop.AccuVar() == name) {
			return loop
		}
		e = parent
	}
	return nil
}

// comparedWith gives the literal strings on the other side, if e is an operand of one of the operators.
func comparedWith(e ast.NavigableExpr, comparisons ...string) (texts []string) {
	parent, ok := e.Parent()
	if !ok || parent.Kind() != ast.CallKind || !slices.Contains(comparisons, parent.AsCall().FunctionName()) {
		return nil
	}
	for _, other := range parent.Children() {
		if other.ID() == e.ID() {
			continue
		}
		items := []ast.Expr{other}
		if other.Kind() == ast.IdentKind && binder(other) != nil {
			items[0] = binder(other).IterRange()
		}
		if items[0].Kind() == ast.ListKind {
			items = items[0].AsList().Elements()
		}
		for _, item := range items {
			if text, ok := item.AsLiteral().(types.String); ok {
				texts = append(texts, string(text))
			}
		}
	}
	return texts
}
