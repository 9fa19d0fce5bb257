// Package structured takes the JSON from a model's answer, validates it, and has it repaired.
package structured

import (
	"strings"

	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/core/schema"
	"github.com/libpraxo/libpraxo/core/think"
)

const noJSON = "the answer holds no JSON"

// Repair gives a new answer in place of one that broke the schema. Attempts count from 1.
type Repair func(previous string, v []schema.Violation, attempt int) (string, error)

// Extract gives the JSON in an answer: the whole text, else the content of a code fence,
// else the longest object or array in the prose. Think blocks do not count. An answer without any is JSON_INVALID.
// JSON past a limit is JSON_CAPACITY: a less likely part of the answer does not stand in for it.
func Extract(text string) (json string, err error) {
	for _, candidate := range candidates(withoutReasoning(text)) {
		switch err := jsontext.Check(candidate); {
		case err == nil:
			return candidate, nil
		case fault.Code(err) != fault.JSONInvalid:
			return "", fault.Wrap(err, fault.Code(err), "the answer")
		}
	}
	return "", fault.New(fault.JSONInvalid, noJSON)
}

// withoutReasoning drops an answer's think blocks. In a whole JSON value, a tag is only a part of a string.
func withoutReasoning(text string) string {
	if _, answer := think.Split(text); len(answer) != len(text) && fault.Code(jsontext.Check(text)) == fault.JSONInvalid {
		return answer
	}
	return text
}

// Check gives the JSON in an answer that satisfies the schema, without duplicate keys. If none does,
// it gives the likeliest with its violations; missing or malformed JSON is a violation at $.
//
// In the standard dialect think blocks do not count, and where the schema takes plain text (see TakesText),
// an answer that is not meant as JSON is that string.
func Check(s *schema.Schema, text string) (json string, v []schema.Violation, err error) {
	if s == nil {
		return firstValid(s, candidates(text))
	}
	source, dialect := s.Source()
	if dialect == schema.Contract {
		return firstValid(s, candidates(text))
	}
	text = strings.TrimSpace(withoutReasoning(text))
	m := membersOf(source)
	if !m.text || text == "" {
		return firstValid(s, candidates(text))
	}
	var meant []string
	for _, candidate := range candidates(text) {
		switch m.intentOf(candidate, text) {
		case attempt:
			meant = append(meant, candidate)
		case ifValid:
			if violations, err := s.Validate(candidate); err == nil && len(violations) == 0 {
				meant = append(meant, candidate)
			}
		case mention:
		}
	}
	if meant == nil {
		meant = []string{jsontext.Quote(text)}
	}
	return firstValid(s, meant)
}

func firstValid(s *schema.Schema, candidates []string) (json string, v []schema.Violation, err error) {
	for _, candidate := range candidates {
		canonical, violations, err := s.Check(candidate)
		switch {
		case fault.Code(err) == fault.JSONInvalid:
			if v == nil && strings.ContainsAny(candidate[:1], "{[") {
				v = []schema.Violation{{Path: "$", Message: fault.From(err, fault.JSONInvalid).Message}}
			}
		case err != nil:
			return "", nil, err
		case len(violations) == 0:
			return canonical, nil, nil
		case v == nil:
			json, v = canonical, violations
		}
	}
	if v == nil {
		v = []schema.Violation{{Path: "$", Message: noJSON}}
	}
	return json, v, nil
}

// Apply gives text if it holds JSON that satisfies the schema, or else the first of up to maxRepairs repairs that does.
// An empty repair, or none left, is AGENT_STRUCTURED_OUTPUT, as is a repair's failure that has no code of its own.
func Apply(s *schema.Schema, text string, maxRepairs int, repair Repair) (string, error) {
	for attempt := 1; ; attempt++ {
		_, violations, err := Check(s, text)
		if err != nil {
			return "", err
		}
		if len(violations) == 0 {
			return text, nil
		}
		if repair == nil || attempt > maxRepairs {
			return "", fault.New(fault.StructuredOutput, "the answer does not match its schema:\n%s", schema.Describe(violations))
		}
		if text, err = repair(text, violations, attempt); err != nil {
			return "", fault.From(err, fault.StructuredOutput)
		}
		if strings.TrimSpace(text) == "" {
			return "", fault.New(fault.StructuredOutput, "repair %d is empty, and the answer does not match its schema:\n%s", attempt, schema.Describe(violations))
		}
	}
}
