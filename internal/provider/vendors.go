package provider

import (
	"cmp"
	"net/url"
	"strings"
)

// vendor is what is known about one company's servers.
type vendor struct {
	name    string
	host    string   // one that starts with a dot stands for its subdomains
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
		if host == v.host || v.host[0] == '.' && strings.HasSuffix(host, v.host) {
			return v
		}
	}
	return vendor{}
}

// resolve fills what q leaves open from the vendor that it is like, or else the one at the address.
func (q Quirks) resolve(at vendor) (Quirks, error) {
	q.Like = cmp.Or(q.Like, at.name)
	for _, v := range vendors() {
		if v.name == q.Like {
			return q.or(v.quirks), nil
		}
	}
	if q.Like != "" {
		return q, Invalid("quirks.like is %q, which is no known vendor", q.Like)
	}
	return q, nil
}

func (q Quirks) or(known Quirks) Quirks {
	return Quirks{
		Like:               q.Like,
		KeyHeader:          cmp.Or(q.KeyHeader, known.KeyHeader),
		StructuredOutput:   cmp.Or(q.StructuredOutput, known.StructuredOutput),
		MaxTokensField:     cmp.Or(q.MaxTokensField, known.MaxTokensField),
		SeedField:          cmp.Or(q.SeedField, known.SeedField),
		ReasoningField:     cmp.Or(q.ReasoningField, known.ReasoningField),
		CallIDs:            cmp.Or(q.CallIDs, known.CallIDs),
		StreamUsage:        cmp.Or(q.StreamUsage, known.StreamUsage),
		SystemFirst:        cmp.Or(q.SystemFirst, known.SystemFirst),
		AssistantAfterTool: cmp.Or(q.AssistantAfterTool, known.AssistantAfterTool),
		ThoughtSignatures:  cmp.Or(q.ThoughtSignatures, known.ThoughtSignatures),
	}
}
