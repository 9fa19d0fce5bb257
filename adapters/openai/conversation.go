package openai

import (
	"strings"

	"github.com/libpraxo/libpraxo/core/wire"
	"github.com/libpraxo/libpraxo/internal/provider"
)

func encodeConversation(r *provider.Request, body *provider.Body) {
	items := r.Items
	// Claude caches only what is marked, and OpenRouter passes the marks on.
	cacheControl := r.Caches() && (r.Quirks.Like == "openrouter" && strings.Contains(r.Model, "claude") || strings.HasPrefix(r.Model, "anthropic/"))
	marked := func(message string, ends bool) string {
		if cacheControl && ends {
			return withCacheMark(r, message)
		}
		return message
	}
	if r.Instruction != "" || provider.On(r.Quirks.SystemFirst) {
		if system := r.System(); system != "" {
			body.Add(marked(`{"role":"system","content":`+system+"}", true))
		}
		items = items[r.Leading:]
	}
	last := ""
	add := func(role, message string) {
		if message != "" {
			body.Add(filler(&r.Quirks, last, role), message)
			last = role
		}
	}
	var files []string // of the results so far, which nothing may come between
	for i, item := range items {
		message := provider.Encoded(r, item, encodeMessage)
		place := i + len(r.Items) - len(items)
		add(item.Role, marked(message.json, place == r.Leading-1 || r.EndsCachedPrefix(place)))
		files = append(files, message.files...)
		if files != nil && (i == len(items)-1 || items[i+1].Role != wire.Tool) {
			add(wire.User, `{"role":"user","content":`+provider.Array(files)+"}")
			files = nil
		}
	}
}

// withCacheMark marks the last part of a message's content, if it has any.
func withCacheMark(r *provider.Request, message string) string {
	members := provider.ParseObject(message)
	switch content := members.Get("content"); {
	case provider.Value(content).IsArray():
		members.Set("content", r.WithCacheMark(content[:len(content)-1])+"]")
	case len(content) > len(`""`):
		members.Set("content", "["+r.WithCacheMark(`{"type":"text","text":`+content+"}")+"]")
	default:
		return message
	}
	return members.String()
}

// filler gives the message that the server's order of roles calls for between two others, or "".
func filler(quirks *provider.Quirks, last, next string) string {
	prompts, alternate := next == wire.User || next == wire.System, quirks.Detected.Alternate
	switch {
	case prompts && last == wire.Tool && (provider.On(quirks.AssistantAfterTool) || alternate):
		return `{"role":"assistant","content":"I have the results."}`
	case alternate && prompts && (last == wire.User || last == wire.System):
		return `{"role":"assistant","content":"Go on."}`
	case alternate && next == wire.Assistant && (last == "" || last == wire.Assistant):
		return `{"role":"user","content":"` + provider.Opening + `"}`
	}
	return ""
}
