package provider_test

import (
	"context"
	"strconv"
	"strings"
	"testing"

	"github.com/libpraxo/libpraxo/core/wire"
	"github.com/libpraxo/libpraxo/internal/provider"
)

func withMember(object, member string) string { return "{" + member + "," + object[1:] }

func TestUsageHasItsDetails(t *testing.T) {
	for name, counts := range map[string]string{
		"openai": `"usage":{"prompt_tokens":10,"completion_tokens":5,"num_cached_tokens":4,"prompt_tokens_details":{"cache_write_tokens":2},
			"completion_tokens_details":{"reasoning_tokens":3}}`,
		"openai-responses": `"usage":{"input_tokens":10,"output_tokens":5,"input_tokens_details":{"cached_tokens":4,"cache_write_tokens":2},
			"output_tokens_details":{"reasoning_tokens":3}}`,
		"anthropic": `"usage":{"input_tokens":4,"output_tokens":5,"cache_read_input_tokens":4,"cache_creation_input_tokens":2,
			"output_tokens_details":{"thinking_tokens":3}}`,
	} {
		got := generate(t, serve(t, ok(withMember(answers[name], counts))).model(t, name, provider.Config{}), chat(user("hi"))).Usage
		if got != (wire.Usage{InputTokens: 10, OutputTokens: 5, CachedTokens: 4, CacheWriteTokens: 2, ReasoningTokens: 3}) {
			t.Errorf("%s: %+v", name, got)
		}
	}
}

func TestABrokenStreamIsEstimated(t *testing.T) {
	text := strings.Repeat("four", 100)
	for name, body := range map[string]string{
		"openai":           events(delta(`"content":"` + text + `"`)),
		"openai-responses": events(`{"type":"response.output_text.delta","delta":"`+text+`"}`, `{"type":"error","code":"server_error"}`),
		"gemini":           events(`{"candidates":[{"content":{"parts":[{"text":"` + text + `"}]}}],"usageMetadata":{"promptTokenCount":105}}`),
		"anthropic": events(`{"type":"message_start","message":{"usage":{"input_tokens":105,"output_tokens":1}}}`,
			`{"type":"content_block_delta","delta":{"type":"text_delta","text":"`+text+`"}}`, `{"type":"error","error":{"type":"overloaded_error"}}`),
	} {
		response, err := serve(t, ok(body)).model(t, name, provider.Config{}).Generate(context.Background(), chat(user(text)), nil)
		if err == nil || response.Usage != (wire.Usage{InputTokens: 105, OutputTokens: 100, Estimated: true}) {
			t.Errorf("%s: %+v, %v", name, response.Usage, err)
		}
	}
}

func TestTruncatedOnlyWhenSure(t *testing.T) {
	words := func(n int) wire.Message { return user(strings.Repeat("word ", n)) }
	said := wire.Message{Role: wire.Assistant, Content: "So."}
	for why, c := range map[string]struct {
		history       []wire.Message
		input, cached int
		want          bool
	}{
		"a long prompt":           {[]wire.Message{words(5000)}, 4000, 0, true},
		"a long history":          {[]wire.Message{words(8000), said, words(10)}, 1900, 0, true},
		"a full context":          {[]wire.Message{words(8000), said, words(3000)}, 4095, 0, true},
		"all counted":             {[]wire.Message{words(8000)}, 8010, 0, false},
		"compressible":            {[]wire.Message{user(strings.Repeat("-", 40000) + strings.Repeat(" ", 40000))}, 1000, 0, false},
		"cached tokens apart":     {[]wire.Message{words(8000)}, 1000, 7000, false},
		"cached tokens uncounted": {[]wire.Message{words(8000), said, words(1200)}, 1220, 0, false},
		"a placeholder":           {[]wire.Message{words(8000)}, 1, 0, false},
	} {
		counts := `"usage":{"prompt_tokens":` + strconv.Itoa(c.input) + `,"cached_tokens":` + strconv.Itoa(c.cached) + "}"
		model := serve(t, ok(withMember(answers["openai"], counts))).model(t, "openai", provider.Config{})
		if generate(t, model, chat(c.history...)).Truncated != c.want {
			t.Errorf("%s: Truncated is not %v", why, c.want)
		}
	}
}
