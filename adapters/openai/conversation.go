package openai

import (
	"strings"

	"github.com/libpraxo/libpraxo/core/wire"
	"github.com/libpraxo/libpraxo/internal/provider"
)

// Messages for the servers that let a role follow only certain others.
const (
	afterResults = `{"role":"assistant","content":"I have the results."}`
	afterUser    = `{"role":"assistant","content":"Go on."}`
	opening      = `{"role":"user","content":"` + provider.Opening + `"}`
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
	if r.Instructed() || provider.On(r.Quirks.SystemFirst) {
		if system := r.System(); system != "" {
			body.Add(marked(`{"role":"system","content":`+system+"}", true))
		}
		items = items[r.Leading:]
	}
	order := roleOrder{body: body, alternate: r.Quirks.Detected.Alternate, assistantAfterTool: provider.On(r.Quirks.AssistantAfterTool)}
	var files []string // of the results so far, which nothing may come between
	for i, item := range items {
		message := provider.Encoded(r, item, encodeMessage)
		place := i + len(r.Items) - len(items)
		order.add(item.Role, marked(message.json, place == r.Leading-1 || r.EndsCachedPrefix(place)))
		files = append(files, message.files...)
		if files != nil && (i == len(items)-1 || items[i+1].Role != wire.Tool) {
			order.add(wire.User, `{"role":"user","content":`+provider.Array(files)+"}")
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

// roleOrder adds messages to a body, and between them those that the server's order of roles calls for.
type roleOrder struct {
	body                          *provider.Body
	alternate, assistantAfterTool bool
	last                          string
}

func (o *roleOrder) add(role string, message string) {
	if message == "" {
		return
	}
	prompts := role == wire.User || role == wire.System
	switch {
	case prompts && o.last == wire.Tool && (o.assistantAfterTool || o.alternate):
		o.body.Add(afterResults)
	case !o.alternate:
	case prompts && (o.last == wire.User || o.last == wire.System):
		o.body.Add(afterUser)
	case role == wire.Assistant && (o.last == "" || o.last == wire.Assistant):
		o.body.Add(opening)
	}
	o.body.Add(message)
	o.last = role
}
