package schema

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/jsontext"
)

// anySchema pairs keywords with values at random, so that many are malformed.
func (g generator) anySchema(depth int) string {
	if depth < 0 {
		return g.pick("true", "{}", `{"type":"null"}`, `{"$ref":"#/$defs/a"}`, `{"$ref":"#/definitions/b"}`)
	}
	return "{" + g.list(2, func() string {
		sub := g.anySchema(depth - 1)
		if g.IntN(2) == 0 {
			return g.pick(`"$defs":{"a":`+sub+"}", `"definitions":{"b":`+sub+"}", `"properties":{"a":`+sub+"}", `"anyOf":[`+sub+"]",
				`"items":`+sub, `"$schema":"http://json-schema.org/draft-07/schema#"`)
		}
		keyword := g.pick(strings.Fields(`type title description $comment format default const example nullable discriminator examples
			enum required uniqueItems deprecated readOnly writeOnly minimum exclusiveMaximum minLength maxItems minProperties multipleOf pattern
			properties items additionalProperties propertyNames prefixItems anyOf oneOf allOf $ref $defs definitions $schema x-a`)...)
		return `"` + keyword + `":` + g.pick(sub, "["+sub+"]", `{"a":`+sub+"}", g.value(1), `"string"`, `["string","null"]`, `["a","a"]`,
			"[]", `[1,"1"]`, "[1,1.0]", "[0,null]", `"("`, `"#/$defs/a"`, `"#/$defs/"`, `"#"`, "18446744073709551615", `{"$id":1}`)
	}) + "}"
}

func TestWhatIsCompiledLateDoesNotFailThen(t *testing.T) {
	g := generator{rand.New(rand.NewPCG(5, 6))}
	late, refused := 0, 0
	for range 8000 {
		s, err := Compile(g.anySchema(g.IntN(3)), Standard, jsontext.Limits{})
		if err != nil {
			refused++
			continue
		}
		if s.first.Load() == nil {
			late++
		}
		if err := s.build(); err != nil {
			t.Fatalf("%s was taken, but: %v", s.text, err)
		}
	}
	if late < 500 || refused < 500 {
		t.Errorf("only %d schemas were compiled late, and %d refused", late, refused)
	}
}

func TestAChainThroughADefinitionIsRefusedAtOnce(t *testing.T) {
	nested := func(levels int, inner string) string {
		return strings.Repeat(`{"allOf":[`, levels) + inner + strings.Repeat("]}", levels)
	}
	for levels := maxChain/2 - 5; levels <= maxChain/2; levels++ {
		text := `{"$defs":{"a":` + nested(levels, "{}") + `},"items":` + nested(levels, `{"$ref":"#/$defs/a"}`) + "}"
		s, err := Compile(text, Standard, jsontext.Limits{})
		if tooLong := 2*(levels+1) > maxChain+1; tooLong != (fault.Code(err) == fault.JSONCapacity) || err == nil && s.build() != nil {
			t.Errorf("%d levels: %v", levels, err)
		}
	}
}
