package provider

// This file has what OpenAI's two protocols share.

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/libpraxo/libpraxo/core/jsontext"
)

// ShortID is the AcceptsID of OpenAI's protocols.
func ShortID(quirks *Quirks, id string) bool {
	switch quirks.CallIDs {
	case "any":
		return true
	case "nine":
		return len(id) == 9 && IsWord(id) && !strings.ContainsAny(id, "_-")
	}
	vendorsOwn := quirks.CallIDs == "short" || quirks.Like == "openai" || quirks.Like == "azure"
	return len(id) <= longestID || !vendorsOwn && kimiName(id) != ""
}

// longestID is OpenAI's limit.
const longestID = 40

// OpenAIFormat gives the name and schema of the request's Format as both of OpenAI's protocols want them,
// or nil if the server is not to enforce one.
func (r *Request) OpenAIFormat() Object {
	if !r.NativeFormat(false) {
		return nil
	}
	root := ParseObject(r.FormatSchema())
	plain := !slices.ContainsFunc(root, func(m Member) bool {
		return m.Key == "enum" || m.Key == "not" || slices.Contains(rootCombiners(), m.Key)
	})
	switch kind := root.Get("type"); {
	case plain && kind == `"object"`:
		root.Set("properties", cmp.Or(root.Get("properties"), "{}"))
	case plain && kind == `"array"` && r.Quirks.Like == "":
		r.AskForFormat() // under the grammar alone, a small model answers []
		r.nativeFormat, r.arrayFormat = true, true
	default: // OpenAI takes only a plain object as the root, and a wrapper object would change the answer
		r.AskForFormat()
		return nil
	}
	name := (*names)(nil).outward(cmp.Or(r.Format.Name, "answer"))
	if r.Strict() && !r.arrayFormat {
		if closed, ok := r.ClosedFormat(root.String()); ok {
			return Object{{"name", jsontext.Quote(name)}, {"schema", closed}, {"strict", "true"}}
		}
	}
	return Object{{"name", jsontext.Quote(name)}, {"schema", root.String()}, {"strict", "false"}}
}

// SetOpenAITools sets the tools and how they are to be called. named writes the choice of one, given its name as JSON.
func (r *Request) SetOpenAITools(fields *Object, named func(name string) string) {
	fields.Set("tools", r.Tools())
	if fields.SetText("tool_choice", r.ToolChoice); r.ForcedTool != "" {
		fields.Set("tool_choice", named(jsontext.Quote(r.ForcedTool)))
	}
	if parallel := r.ParallelCalls(); parallel != nil {
		fields.Set("parallel_tool_calls", strconv.FormatBool(*parallel))
	}
}

// WantsAnyObject reports whether the server is to enforce JSON without a schema. OpenAI does so only if the
// prompt asks for JSON too, as it does once OpenAIFormat has given nil.
func (r *Request) WantsAnyObject() bool {
	return r.Format != nil && r.Format.Schema == "" && r.NativeFormat(false)
}

// SetOpenAICache sets the fields that steer a prompt cache which is always on.
func (r *Request) SetOpenAICache(fields *Object) {
	if r.Config.Cache != nil {
		fields.SetText("prompt_cache_key", r.Config.Cache.Key)
	}
	switch {
	case r.Quirks.Detected.noCacheTTL:
	case r.CacheTTL == "30m":
		fields.Set("prompt_cache_options", `{"ttl":"30m"}`)
	case r.CacheTTL == "24h": // the field is deprecated, but its successor takes only 30m
		fields.SetText("prompt_cache_retention", r.CacheTTL)
	}
}
