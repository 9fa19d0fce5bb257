package main

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/core/schema"
	"github.com/libpraxo/libpraxo/core/wire"
)

// field is one property of a form's schema.
type field struct {
	name     string
	schema   gjson.Result
	required bool
}

// fieldsOf gives a form's fields, the required ones first and in their order.
func fieldsOf(form wire.JSON) (fields []field) {
	var required []string
	for _, name := range gjson.Get(string(form), "required").Array() {
		required = append(required, name.Str)
	}
	for name, value := range jsontext.Members(cmp.Or(gjson.Get(string(form), "properties").Raw, "{}")) {
		fields = append(fields, field{name, gjson.Parse(value), slices.Contains(required, name)})
	}
	place := func(f field) uint { return uint(slices.Index(required, f.name)) } // -1 comes last
	slices.SortStableFunc(fields, func(a, b field) int { return cmp.Compare(place(a), place(b)) })
	return fields
}

// fillIn has the user answer a running tool's question. Nothing is sent before they have seen all of it.
func (p *terminalApprover) fillIn(ctx context.Context, question core.Pending) (verdict core.Verdict, decided bool) {
	p.dropTypeAhead()
	p.note("The tool %s asks:", question.Name)
	for line := range strings.Lines(question.Reason) {
		p.note("  %s", strings.TrimRight(line, "\r\n"))
	}
	fields, answers := fieldsOf(question.Arguments), wire.JSON("{}")
	prompt, filled := "Fill in its form? [y]es, [n]o: ", len(fields) == 0
	if filled {
		prompt = "Agree? [y]es, [n]o: "
	}
	for {
		line, open := p.read(ctx, prompt)
		switch word := strings.ToLower(line); {
		case !open:
			return verdict, false
		case word == "n" || word == "no":
			return core.Verdict{Decision: core.Reject, By: p.name}, true
		case (word == "y" || word == "yes") && filled:
			return core.Verdict{Decision: core.Respond, Result: answers, By: p.name}, true
		case word == "y" || word == "yes" || (word == "e" || word == "edit") && len(fields) > 0:
			var members []string
			for _, f := range fields {
				value, open := p.readField(ctx, f)
				if !open {
					return verdict, false
				}
				if value != "" {
					members = append(members, jsontext.Quote(f.name)+":"+string(value))
				}
			}
			answers, filled = wire.JSON("{"+strings.Join(members, ",")+"}"), true
			prompt = "Send " + oneLine(string(answers)) + "? [y]es, [n]o, [e]dit: "
		}
	}
}

// readField asks until it has a value that fits. It gives "" for a field that is left out.
func (p *terminalApprover) readField(ctx context.Context, f field) (value wire.JSON, open bool) {
	check, _ := schema.Compile(f.schema.Raw, schema.Standard, jsontext.Limits{}) // without it, the whole form is still checked
	for {
		line, open := p.read(ctx, "  "+oneLine(f.label())+": ")
		text := f.schema.Get("default").Raw
		if line != "" {
			text = parseField(f.schema, line)
		}
		if !open || text == "" && !f.required {
			return "", open
		}
		var violations []schema.Violation
		if check != nil && text != "" {
			violations, _ = check.Validate(text)
		}
		switch {
		case text == "":
			p.note("  It needs a value.")
		case len(violations) > 0:
			p.note("  That does not fit: %s", violations[0].Message)
		default:
			return wire.JSON(text), true
		}
	}
}

func (f field) label() string {
	s := f.schema
	var choices []string
	for _, choice := range slices.Concat(s.Get("enum").Array(), s.Get("items.enum").Array()) {
		choices = append(choices, choice.String())
	}
	for _, choice := range slices.Concat(s.Get("oneOf").Array(), s.Get("items.anyOf").Array()) {
		choices = append(choices, strings.TrimSuffix(choice.Get("const").String()+" = "+choice.Get("title").Str, " = "))
	}
	kinds := map[string]string{"boolean": "y or n", "integer": "a whole number", "number": "a number", "array": "any, with commas"}
	hints := []string{s.Get("description").Str, strings.Join(choices, " | "), cmp.Or(kinds[s.Get("type").Str], s.Get("format").Str)}
	if !f.required && !s.Get("default").Exists() {
		hints = append(hints, "optional")
	}
	label := cmp.Or(s.Get("title").Str, f.name)
	if hints = slices.DeleteFunc(hints, func(hint string) bool { return hint == "" }); len(hints) > 0 {
		label += " (" + strings.Join(hints, "; ") + ")"
	}
	if fallback := s.Get("default"); fallback.Exists() {
		label += " [" + fallback.String() + "]"
	}
	return label
}

// parseField gives a typed line as JSON of the field's type, or else as a string, which the schema then refuses.
func parseField(s gjson.Result, line string) string {
	switch kind, word := s.Get("type").Str, strings.ToLower(line); {
	case kind == "boolean" && slices.Contains([]string{"y", "yes", "true"}, word):
		return "true"
	case kind == "boolean" && slices.Contains([]string{"n", "no", "false"}, word):
		return "false"
	case (kind == "integer" || kind == "number") && jsontext.Check(line) == nil:
		return line
	case kind == "array":
		var items []string
		for item := range strings.SplitSeq(line, ",") {
			if item = strings.TrimSpace(item); item != "" {
				items = append(items, parseField(s.Get("items"), item))
			}
		}
		return "[" + strings.Join(items, ",") + "]"
	}
	return jsontext.Quote(line)
}
