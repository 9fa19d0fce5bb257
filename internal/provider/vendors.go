package provider

import (
	"cmp"
	"net/url"
	"slices"
	"strings"
)

// vendor is what is known about one company's servers.
type vendor struct {
	name    string
	host    string   // one that starts with a dot or a hyphen stands for all that end so
	path    string   // of its OpenAI-style API
	keyVars []string // where its key usually is
	quirks  Quirks
}

func vendors() []vendor {
	openAI := Quirks{StructuredOutput: "native", MaxTokensField: "max_completion_tokens", ReasoningField: "none"}
	azure := openAI
	azure.KeyHeader = "api-key"
	return []vendor{
		{"openai", "api.openai.com", "/v1", []string{"OPENAI_API_KEY"}, openAI},
		// Anyone can have a subdomain at Azure, so none of them is given a key unasked.
		{"azure", ".openai.azure.com", "/openai/v1", nil, azure},
		{"azure", ".cognitiveservices.azure.com", "/openai/v1", nil, azure},
		{"azure", ".services.ai.azure.com", "/openai/v1", nil, azure},
		{"anthropic", "api.anthropic.com", "/v1", []string{"ANTHROPIC_API_KEY"}, Quirks{}},
		{"gemini", "generativelanguage.googleapis.com", "/v1beta/openai", []string{"GEMINI_API_KEY", "GOOGLE_API_KEY"},
			Quirks{ReasoningField: "none", ThoughtSignatures: new(true)}},
		{"vertex", "aiplatform.googleapis.com", "", nil, Quirks{}},
		{"vertex", "-aiplatform.googleapis.com", "", nil, Quirks{}},
		{"vertex", "aiplatform.us.rep.googleapis.com", "", nil, Quirks{}},
		{"vertex", "aiplatform.eu.rep.googleapis.com", "", nil, Quirks{}},
		{"openrouter", "openrouter.ai", "/api/v1", []string{"OPENROUTER_API_KEY"}, Quirks{}},
		{"deepseek", "api.deepseek.com", "", []string{"DEEPSEEK_API_KEY"},
			Quirks{StructuredOutput: "prompt", ReasoningField: "reasoning_content"}},
		{"groq", "api.groq.com", "/openai/v1", []string{"GROQ_API_KEY"},
			Quirks{MaxTokensField: "max_completion_tokens", ReasoningField: "none"}},
		{"mistral", "api.mistral.ai", "/v1", []string{"MISTRAL_API_KEY"}, Quirks{
			SeedField: "random_seed", ReasoningField: "none", CallIDs: "nine",
			StreamUsage: new(false), SystemFirst: new(true), AssistantAfterTool: new(true),
		}},
	}
}

// vendorAt gives the vendor whose host an address names, or the zero vendor.
func vendorAt(address *url.URL) vendor {
	host := strings.ToLower(address.Hostname())
	for _, v := range vendors() {
		if host == v.host || (v.host[0] == '.' || v.host[0] == '-') && strings.HasSuffix(host, v.host) {
			return v
		}
	}
	return vendor{}
}

// resolve fills what q leaves open from the vendor that it is like, or else the one at the address.
func (q *Quirks) resolve(at vendor) error {
	if q.Like = cmp.Or(q.Like, at.name); q.Like == "" {
		return nil
	}
	all := vendors()
	i := slices.IndexFunc(all, func(v vendor) bool { return v.name == q.Like })
	if i < 0 {
		return Invalid("quirks.like is %q, which is no known vendor", q.Like)
	}
	known := all[i].quirks
	q.KeyHeader = cmp.Or(q.KeyHeader, known.KeyHeader)
	q.StructuredOutput = cmp.Or(q.StructuredOutput, known.StructuredOutput)
	q.MaxTokensField = cmp.Or(q.MaxTokensField, known.MaxTokensField)
	q.SeedField = cmp.Or(q.SeedField, known.SeedField)
	q.ReasoningField = cmp.Or(q.ReasoningField, known.ReasoningField)
	q.CallIDs = cmp.Or(q.CallIDs, known.CallIDs)
	q.StreamUsage = cmp.Or(q.StreamUsage, known.StreamUsage)
	q.SystemFirst = cmp.Or(q.SystemFirst, known.SystemFirst)
	q.AssistantAfterTool = cmp.Or(q.AssistantAfterTool, known.AssistantAfterTool)
	q.ThoughtSignatures = cmp.Or(q.ThoughtSignatures, known.ThoughtSignatures)
	return nil
}
