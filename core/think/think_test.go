package think_test

import (
	"strings"
	"testing"

	"github.com/libpraxo/libpraxo/core/think"
)

var leading = []struct{ text, reasoning, answer string }{
	{"<think>a</think>b", "a", "b"},
	{"\n<think>\nOne.\n\nTwo.\n</think>\n\nIt is 4.\n", "One.\n\nTwo.", "It is 4.\n"},
	{"<think>\n\n</think>\n\nb", "", "b"},
	{"<think>never {\"a\":1}", "never {\"a\":1}", ""},
	{"<think>```json\n{\n</think>\n```json\n{}\n```", "```json\n{", "```json\n{}\n```"},
	{"<think>a</think>It ends with </think>.", "a", "It ends with </think>."},
	{"[THINK]a[/THINK][1]", "a", "[1]"},
	{"◁think▷é◁/think▷ü", "é", "ü"},
	{"<seed:think>a</seed:think>b", "a", "b"},
	{"<|channel>thought\na<channel|>b", "a", "b"},
	{"<|channel|>analysis<|message|>a<|end|><|start|>assistant<|channel|>final<|message|>b", "a", "b"},
	{"  <b>bold</b>", "", "  <b>bold</b>"},
}

func TestBlocksAreReasoning(t *testing.T) {
	for _, c := range append(leading, []struct{ text, reasoning, answer string }{
		{"Maybe {\"a\":1}.\n</think>\n\n{\"a\":2}", "Maybe {\"a\":1}.", `{"a":2}`},
		{`Maybe {"a":"b"}. No.</think>{"a":2}`, `Maybe {"a":"b"}. No.`, `{"a":2}`},
		{`A 5" nail, no </think> {"a":2}`, `A 5" nail, no`, `{"a":2}`},
		{`{"a":"cut</think>{"a":2}`, `{"a":"cut`, `{"a":2}`},
		{"```\ndraft\n```\n</think>b", "```\ndraft\n```", "b"},
		{"</think>b", "", "b"},
		{"<think>a</think>\n</think>\nb", "a", "b"},
		{"<think>a</think><think>b</think>c", "a\n\nb", "c"},
		{"Well.\n<think>a</think>\nb", "a", "Well.\nb"},
		{"Well.\n<think>\na", "a", "Well.\n"},
		{"<think>Say `</think>`.</think>b", "Say `</think>`.", "b"},
		{"<think>a ` b</think>`c`", "a ` b", "`c`"},
	}...) {
		if reasoning, answer := think.Split(c.text); reasoning != c.reasoning || answer != c.answer {
			t.Errorf("%q gave %q and %q", c.text, reasoning, answer)
		}
	}
}

func TestAMentionedTagStays(t *testing.T) {
	for _, text := range []string{
		"", " I think so. ", "Use `<think>` and `</think>`.", "Like so:\n```\n<think>\na\n</think>\n```\nSee?", "~~~\n</think>\n",
		`{"tag":"</think>"}`, `{"a": "x \" <think>y.</think>z"}`, "{\n  \"a\": \"Done.</think>Yes\"\n}", `"<think>a</think>"`,
		"Qwen writes <think>its thoughts</think> first.", "The </think> tag ends it.", "It ends with </think>", "Split on '</think>' first.",
		"Two tags:\n<think> opens it, and\n</think> closes it.", "The closer (</think>) is last.", "Code:\n\n    <think>a</think>\n", "Hi.<|end|>",
		"<function=write>\n<parameter=text>\n<think>\na\n</think>\n</parameter>\n</function>",
	} {
		if reasoning, answer := think.Split(text); reasoning != "" || answer != text {
			t.Errorf("%q gave %q and %q", text, reasoning, answer)
		}
	}
}

func TestALeadingBlockStreamsHoweverItIsCut(t *testing.T) {
	for _, c := range leading {
		characters := strings.Split(c.text, "")
		for size := 1; size <= len(characters); size++ {
			var stream think.Stream
			var reasoning, answer string
			for i := 0; i < len(characters); i += size {
				r, a := stream.Write(strings.Join(characters[i:min(i+size, len(characters))], ""))
				reasoning, answer = reasoning+r, answer+a
			}
			if reasoning != c.reasoning || answer != c.answer {
				t.Errorf("%q in pieces of %d gave %q and %q", c.text, size, reasoning, answer)
			}
		}
	}
}

func BenchmarkSplit(b *testing.B) {
	for name, unit := range map[string]string{
		"prose": "I think that it is so. ", "mentions": "a </think> b ", "blocks": "<think>a</think>", "marks": "a ```` \\\" `` <think> ",
	} {
		text := strings.Repeat(unit, 1<<20/len(unit))
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				think.Split(text)
			}
		})
	}
}
