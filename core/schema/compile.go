package schema

import (
	"encoding/json"
	"errors"
	"math"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/libpraxo/libpraxo/core/fault"
)

const (
	// base is the address of a schema without an $id. Messages leave it out.
	base     = "praxo:///"
	location = base + "schema"

	// The library's compile time is quadratic in a schema's parts, and it keeps the whole path of each.
	maxParts     = 10_000
	maxPathBytes = 4 << 20
)

// node is one compiled subschema.
type node = jsonschema.Schema

// parse gives the schema as a standard document, within the limits.
func (s source) parse() (any, error) {
	document, _, err := s.limits.Parse(s.text)
	if fault.Code(err) == fault.JSONInvalid {
		return nil, fault.Wrap(err, fault.SchemaInvalid, "invalid schema")
	} else if err != nil {
		return nil, fault.Wrap(err, fault.JSONCapacity, "the schema is too large")
	}
	if s.dialect == Contract {
		document = fromContract(document)
	}
	var size extent
	if size.add(document, 0); size.parts > maxParts || size.pathBytes > maxPathBytes {
		return nil, fault.New(fault.JSONCapacity, "a schema may hold at most %d objects, arrays and booleans, with %d bytes of paths to them",
			maxParts, maxPathBytes)
	}
	return document, nil
}

func (s source) compile() (*validator, error) {
	document, err := s.parse()
	if err != nil {
		return nil, err
	}
	v := &validator{meter: meter{limit: s.limits.Work}, declared: map[*node]keyNames{}}
	patterns := newPatternSet(s.dialect, &v.meter)
	compiler := jsonschema.NewCompiler()
	compiler.DefaultDraft(jsonschema.Draft2020)
	compiler.UseLoader(nil) // the default one reads files
	compiler.UseRegexpEngine(patterns.compile)
	if err = load(compiler, document); err == nil {
		v.root, v.nodes, err = compileNodes(compiler)
	}
	if err != nil {
		if patterns.err != nil {
			return nil, patterns.err
		}
		return nil, fault.New(fault.SchemaInvalid, "invalid schema: %s", compileProblem(err, document))
	}
	v.instructions = patterns.instructions
	if err := v.link(); err != nil {
		return nil, err
	}
	v.fast = fastSchemas{}.of(v.root)
	if !slices.ContainsFunc(v.nodes, func(n *node) bool { return n.DynamicRef != nil || n.RecursiveRef != nil }) {
		v.standalone = make(map[string]*node, len(v.nodes))
		for _, n := range v.nodes {
			v.standalone[n.Location] = n
		}
	}
	v.instrument()
	return v, nil
}

// load has the document checked against its draft's whole metaschema, which the library
// no longer does once compileNodes has added a vocabulary. Asking for an anchor that cannot exist stops it there.
func load(compiler *jsonschema.Compiler, document any) error {
	if err := compiler.AddResource(location, document); err != nil {
		return err
	}
	_, err := compiler.Compile(location + "#%00")
	if _, loaded := errors.AsType[*jsonschema.AnchorNotFoundError](err); loaded {
		return nil
	}
	return err
}

// compileNodes compiles the loaded document. A vocabulary is shown every subschema, also those that only a dynamic reference reaches.
func compileNodes(compiler *jsonschema.Compiler) (root *node, nodes []*node, err error) {
	compiler.AssertVocabs()
	compiler.RegisterVocabulary(&jsonschema.Vocabulary{
		URL: base + "nodes",
		Compile: func(ctx *jsonschema.CompilerContext, keywords map[string]any) (jsonschema.SchemaExt, error) {
			n := ctx.Enqueue(nil)
			correct(n, keywords)
			nodes = append(nodes, n)
			return nil, nil
		},
	})
	root, err = compiler.Compile(location)
	return root, nodes, err
}

// correct changes a compiled subschema where the library reads its keywords otherwise than we do.
func correct(n *node, keywords map[string]any) {
	n.Format = nil // an annotation, in the older drafts too
	if n.DraftVersion < 2019 && n.Ref != nil {
		// These drafts ignore whatever stands beside a $ref.
		n.Const, n.Contains, n.PropertyNames, n.If, n.Then, n.Else = nil, nil, nil, nil, nil, nil
	}
	// The library lets a count wrap around that is too large for an int.
	for keyword, count := range map[string]*int{
		"minLength": n.MinLength, "maxLength": n.MaxLength, "minItems": n.MinItems, "maxItems": n.MaxItems,
		"minProperties": n.MinProperties, "maxProperties": n.MaxProperties, "minContains": n.MinContains, "maxContains": n.MaxContains,
	} {
		if number, ok := keywords[keyword].(json.Number); ok && count != nil {
			if f, _ := number.Float64(); f >= math.MaxInt {
				*count = math.MaxInt
			}
		}
	}
}

func compileProblem(err error, document any) string {
	if missing, ok := errors.AsType[*jsonschema.LoadURLError](err); ok {
		return "it refers to " + quote(strings.TrimPrefix(missing.URL, base)) + ", and no file or URL is ever loaded"
	}
	if invalid, ok := errors.AsType[*jsonschema.SchemaValidationError](err); ok {
		if tree, ok := errors.AsType[*jsonschema.ValidationError](invalid.Err); ok {
			first := report(findings(nil, tree), document, 1, true)[0]
			_, within, _ := strings.Cut(invalid.URL, "#")
			return strings.TrimSpace(clip(within, maxName) + " " + first.String())
		}
	}
	return clip(strings.ReplaceAll(err.Error(), location, ""), maxMessage)
}

// extent measures the parts of a schema that could be subschemas.
type extent struct{ parts, pathBytes int }

func (e *extent) add(value any, path int) {
	switch value := value.(type) {
	case map[string]any:
		for key, member := range value {
			e.add(member, path+len("/")+len(key))
		}
	case []any:
		for _, element := range value {
			e.add(element, path+len("/0"))
		}
	case bool:
	default:
		return
	}
	e.parts++
	e.pathBytes += path
}
