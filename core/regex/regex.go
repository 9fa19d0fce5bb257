// Package regex compiles the regular expressions of schemas and conditions in memory that their sizes account for.
// A class such as \pL is one instruction, but holds some 5 KB.
package regex

import (
	"regexp"
	"regexp/syntax"
)

const (
	// runesPerInstruction is how many bounds of a class's ranges take the memory of one instruction.
	runesPerInstruction = 8
	// wideClasses is a ClassSize that Unicode's properties pass, and classes written by hand seldom do.
	wideClasses = 16
)

// ClassSize gives the memory of an expression's character classes, in instructions.
func ClassSize(tree *syntax.Regexp) (size int) {
	if tree.Op == syntax.OpCharClass {
		return len(tree.Rune) / runesPerInstruction
	}
	for _, sub := range tree.Sub {
		size += ClassSize(sub)
	}
	return size
}

// Compile compiles the expression that tree was parsed from.
func Compile(expression string, tree *syntax.Regexp) (*regexp.Regexp, error) {
	if ClassSize(tree) > wideClasses {
		// Go gives an expression that begins with ^ a one-pass matcher, which copies a class for each repetition:
		// 6 MB for ^\pL{1,400}$. An empty group in front rules that out, and matches the same texts.
		expression = "()" + expression
	}
	return regexp.Compile(expression)
}
