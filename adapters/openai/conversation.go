package openai

import (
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
	if r.Instructed() || provider.On(r.Quirks.SystemFirst) {
		if system := r.System(); system != "" {
			body.Add(`{"role":"system","content":` + system + "}")
		}
		items = items[r.Leading:]
	}
	order := roleOrder{body: body, alternate: r.Learnt.Alternate, assistantAfterTool: provider.On(r.Quirks.AssistantAfterTool)}
	var images []string // of the results so far, which nothing may come between
	for i, item := range items {
		message := provider.Encoded(r, item, encodeMessage)
		order.add(item.Role, message.json)
		images = append(images, message.images...)
		if images != nil && (i == len(items)-1 || items[i+1].Role != wire.Tool) {
			order.add(wire.User, `{"role":"user","content":`+provider.Array(images)+"}")
			images = nil
		}
	}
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
