package provider

import (
	"crypto/sha256"
	"fmt"
	"strings"

	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/core/wire"
)

// Tool is a tool as a request declares it. Each text is JSON.
type Tool struct {
	Name, Description, Schema string
	Strict                    bool
}

// encodedTools is a list of tools as one protocol declares it.
type encodedTools struct {
	json   string
	digest [sha256.Size]byte // of a strict list
	shapes map[string]*shape // of the strict tools, by our names
	loose  []string          // those that were to be strict, and cannot be
}

// Tools gives the JSON array of the tools, or "" for none. The array is made once for a list of tools.
func (r *Request) Tools() string {
	if r.tools == nil {
		return ""
	}
	return r.toolsAs(r.Strict()).json
}

func (r *Request) toolsAs(strict bool) *encodedTools {
	key := toolsKey{r.protocol.Name, r.Quirks.Detected.noPatterns, strict}
	return wire.Memoize(&r.tools.Memo, key, func() *encodedTools {
		tools, encoded := &encodedTools{}, make([]string, len(r.tools.Specs))
		for i, spec := range r.tools.Specs {
			tool := Tool{
				Name: jsontext.Quote(r.names.outward(spec.Name)), Description: jsontext.Quote(spec.Description),
				Schema: r.compatible(toolSchema(string(spec.Parameters))),
			}
			if key.strict && r.protocol.Subset != AnySchema {
				tools.close(&tool, &spec, r.protocol.Subset)
			}
			encoded[i] = r.protocol.EncodeTool(tool)
		}
		if tools.json = Array(encoded); key.strict {
			tools.digest = sha256.Sum256([]byte(tools.json))
		}
		return tools
	})
}

// close makes a tool strict, if the subset can express its schema.
func (e *encodedTools) close(tool *Tool, spec *wire.ToolSpec, subset Subset) {
	given := Value(jsontext.Trim(string(spec.Parameters)))
	takesNothing := given == "" || given.Get("properties") != "" || given.Get("additionalProperties") == "false"
	schema, shaped, ok := closeSchema(tool.Schema, subset, takesNothing)
	if !ok {
		e.loose = append(e.loose, spec.Name)
		return
	}
	if e.shapes == nil {
		e.shapes = map[string]*shape{}
	}
	tool.Schema, tool.Strict, e.shapes[spec.Name] = schema, true, shaped
}

// Strict reports whether the server is to be asked to hold the model to the schemas.
func (r *Request) Strict() bool { return r.Config.Strict && !r.loose }

// ClosedFormat gives the schema of the request's Format in the protocol's Subset, if that can express it.
func (r *Request) ClosedFormat(schema string) (closed string, ok bool) {
	closed, r.formatShape, ok = closeSchema(schema, r.protocol.Subset, false)
	return closed, ok
}

// strictDigest tells requests apart by all that may make a server refuse them in strict mode.
func (r *Request) strictDigest() [sha256.Size]byte {
	parts := []any{"strict", r.Model}
	if r.tools != nil {
		parts = append(parts, r.toolsAs(true).digest)
	}
	if r.Format != nil {
		parts = append(parts, r.Format.Schema)
	}
	return sha256.Sum256(fmt.Append(nil, parts...))
}

// asksStrictly reports whether strict mode has made a difference to the request that was sent.
func (r *Request) asksStrictly() bool {
	switch {
	case !r.Strict():
		return false
	case r.tools != nil && (r.protocol.Subset == AnySchema || r.toolsAs(true).shapes != nil):
		return true
	}
	return r.protocol.Subset == AllRequired && r.formatShape != nil
}

// refusesStrict reports whether the model has no strict mode, or the schemas pass its limits.
func refusesStrict(text ErrorText) bool {
	return text.Contains(".strict", "'strict'", `"strict"`, "`strict`", "strict tool", "strict mode", "strict function", "invalid schema",
		"schema is too complex", "schemas contains too many", "grammar", "structured_outputs", "too many states", "validated")
}

// warnOfLoose reports what was to be strict in the request that was sent, and could not be.
func (r *Request) warnOfLoose(stream core.Stream) {
	if !r.Strict() {
		return
	}
	if r.tools != nil {
		if loose := r.toolsAs(true).loose; loose != nil {
			stream.Warn(fmt.Sprintf("strict mode cannot express the schema of these tools, so only validation holds the model to it: %.400s", strings.Join(loose, ", ")))
		}
	}
	if r.Format != nil && r.Format.Schema != "" && (!r.nativeFormat || r.protocol.Subset != AnySchema && r.formatShape == nil) {
		stream.Warn("the output's schema cannot be strict in this request, so only validation holds the model to it")
	}
}

// restoreArguments gives a call's arguments as the tool's own schema has them.
func (r *Request) restoreArguments(tool string, arguments wire.JSON) wire.JSON {
	if !r.Strict() || r.tools == nil || r.protocol.Subset != AllRequired {
		return arguments
	}
	return wire.JSON(r.toolsAs(true).shapes[tool].restore(string(arguments)))
}

// restoreAnswer gives an answer as the output's own schema has it.
func (r *Request) restoreAnswer(text string) string {
	if r.formatShape == nil || r.protocol.Subset != AllRequired || !wellFormed(text) {
		return text
	}
	return r.formatShape.restore(text)
}
