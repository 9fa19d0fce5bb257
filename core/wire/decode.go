package wire

import (
	"cmp"
	"slices"

	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/jsontext"
)

// Parse checks a JSON text and reads it with one of the Reader's methods. A wrong key or type gets the given code.
func Parse[T any](text string, limits jsontext.Limits, code string, read func(*Reader, string) T) (T, error) {
	var none T
	if err := limits.Check(text); err != nil {
		return none, err
	}
	var r Reader
	value := read(&r, jsontext.Trim(text))
	if r.Err != nil {
		return none, fault.From(r.Err, code)
	}
	return value, nil
}

// Message reads a message, which must have a role.
func (r *Reader) Message(text string) (m Message) {
	r.message(&m, text)
	switch m.Role {
	case System, User, Assistant, Tool:
	default:
		r.Fail("a message's role is system, user, assistant or tool, not %.80q", m.Role)
	}
	return m
}

func (r *Reader) message(m *Message, text string) {
	for key, value := range jsontext.Members(r.Object("a message", text)) {
		if !r.messageMember(m, key, value) {
			r.Unknown("a message", key)
		}
	}
}

func (r *Reader) messageMember(m *Message, key, value string) bool {
	switch key {
	case "role":
		m.Role = r.String(key, value)
	case "content":
		m.Content = r.String(key, value)
	case "contentBlocks":
		m.ContentBlocks = List(r, key, value, (*Reader).ContentBlock)
	case "toolCalls":
		m.ToolCalls = List(r, key, value, (*Reader).ToolCall)
	case "toolId":
		m.ToolID = r.String(key, value)
	case "isError":
		m.IsError = r.Bool(key, value)
	case "reasoning":
		m.Reasoning = r.String(key, value)
	case "providerData":
		if m.Provider = optional[ProviderData](r, key, value); m.Provider != nil {
			m.Provider.Origin = cmp.Or(m.Provider.Origin, HostOrigin)
		}
	case "summary":
		if m.Summary = optional[Summary](r, key, value); m.Summary != nil {
			m.Summary.Covers = max(m.Summary.Covers, 0)
		}
	case "synthetic":
		m.Synthetic = r.Bool(key, value)
	case "final":
		m.Final = r.Bool(key, value)
	case "editedArguments":
		if r.Is(key, value, '{', "an object") {
			m.EditedArguments = JSON(value)
		}
	case "contextLimit":
		if m.ContextLimit = optional[ContextLimit](r, key, value); m.ContextLimit != nil {
			m.ContextLimit.MaxTokens = max(m.ContextLimit.MaxTokens, 0)
		}
	case "policyState":
		m.PolicyState = r.policyState(key, value)
	case "hidden":
		m.Hidden = List(r, key, value, func(r *Reader, text string) (h Hidden) {
			r.Decode(key, text, &h)
			return h
		})
	default:
		return false
	}
	return true
}

// ContentBlock reads a content block.
func (r *Reader) ContentBlock(text string) ContentBlock {
	var b struct {
		ContentBlock
		SnakeCase string `json:"mime_type"`
	}
	if r.Decode("block", text, &b); b.Type == "" {
		r.Fail("a content block needs a type")
	}
	if b.Digest != "" && !r.Stored {
		r.Fail("a content block needs its data: only a journal has a sha256 in its place")
	}
	b.MimeType = cmp.Or(b.MimeType, b.SnakeCase)
	return b.ContentBlock
}

// ToolCall reads a call. Its arguments may be a string that holds them, as many servers write it.
// Arguments that are no JSON object are the model's mistake, not the caller's: they make the call Invalid.
func (r *Reader) ToolCall(text string) (c ToolCall) {
	arguments := ""
	for key, value := range jsontext.Members(r.Object("a tool call", text)) {
		switch key {
		case "id":
			c.ID = r.String(key, value)
		case "name":
			c.Name = r.String(key, value)
		case "arguments":
			arguments = value
		case "invalid":
			c.Invalid = r.String(key, value)
		default:
			r.Unknown("a tool call", key)
		}
	}
	if c.Name == "" {
		r.Fail("a tool call needs a name")
	}
	c.Arguments = "{}"
	if arguments != "" && arguments[0] == '"' {
		if arguments = jsontext.Trim(jsontext.Unquote(arguments)); arguments != "" {
			if err := jsontext.Check(arguments); err != nil {
				c.Invalid = fault.From(err, fault.JSONInvalid).Message
				return c
			}
		}
	}
	switch {
	case arguments == "" || arguments == "null":
	case arguments[0] == '{':
		c.Arguments = JSON(arguments)
	default:
		c.Invalid = "the arguments must be a JSON object"
	}
	return c
}

// ToolSpec reads a tool's spec.
func (r *Reader) ToolSpec(text string) (s ToolSpec) {
	r.Decode("tool", text, &s)
	return s
}

func (r *Reader) usageMember(u *Usage, key, value string) bool {
	var count *int64
	switch key {
	case "inputTokens":
		count = &u.InputTokens
	case "outputTokens":
		count = &u.OutputTokens
	case "cachedTokens":
		count = &u.CachedTokens
	case "cacheWriteTokens":
		count = &u.CacheWriteTokens
	case "reasoningTokens":
		count = &u.ReasoningTokens
	case "estimated":
		u.Estimated = r.Bool(key, value)
		return true
	case "cost":
		u.Cost = r.Amount(key, value)
		return true
	default:
		return false
	}
	var number Reader
	if *count = number.Int(key, value); number.Err != nil {
		r.Fail("%w", fault.From(number.Err, fault.InvalidUsage))
	}
	return true
}

// Response reads a wire response, or its short form, which has the members of the message and of the usage
// at the top, and whose content is Unparsed.
func (r *Reader) Response(text string) (response Response) {
	if text[0] != '{' {
		r.Fail("a response must be an object")
		return response
	}
	response.Unparsed = true
	for key, value := range jsontext.Members(text) {
		switch key {
		case "message":
			response.Unparsed = false
			r.message(&response.Message, value)
		case "usage":
			for key, value := range jsontext.Members(r.Object(key, value)) {
				if !r.usageMember(&response.Usage, key, value) {
					r.Unknown("usage", key)
				}
			}
		case "finishReason":
			response.FinishReason = r.String(key, value)
		default:
			if !r.messageMember(&response.Message, key, value) && !r.usageMember(&response.Usage, key, value) {
				r.Unknown("a response", key)
			}
		}
	}
	response.Message.Role = Assistant
	return response
}

// Request reads a wire request.
func (r *Reader) Request(text string) Request {
	var read struct {
		Model          string          `json:"model"`
		Messages       []Message       `json:"messages"`
		Tools          []ToolSpec      `json:"tools"`
		ToolChoice     JSON            `json:"toolChoice"`
		ResponseFormat *ResponseFormat `json:"responseFormat"`
		CacheHint      *CacheHint      `json:"cacheHint"`
		Temperature    *float64        `json:"temperature"`
	}
	r.Decode("request", text, &read)
	choice, tools := r.toolChoice(string(read.ToolChoice), read.Tools)
	request := Request{read.Model, Entries(read.Messages...), nil, choice, read.ResponseFormat, read.CacheHint, read.Temperature, 0, 0}
	if tools != nil {
		request.Tools = &Tools{Specs: tools}
	}
	return request
}

// toolChoice gives a request's choice as a word, and the tools to offer. A tool that is named is required and offered
// alone, which any model understands, also one whose server takes no name.
func (r *Reader) toolChoice(text string, tools []ToolSpec) (string, []ToolSpec) {
	if text == "" {
		return "", tools
	}
	if text[0] != '{' {
		word := r.String("toolChoice", text)
		if !slices.Contains([]string{"", "auto", "none", "required"}, word) {
			r.Fail(`toolChoice is auto, none, required or {"name": TOOL}, not %.80q`, word)
		}
		return word, tools
	}
	var named struct {
		Name string `json:"name"`
	}
	r.Decode("toolChoice", text, &named)
	i := slices.IndexFunc(tools, func(tool ToolSpec) bool { return tool.Name == named.Name })
	if i < 0 {
		r.Fail("toolChoice names %.80q, which is not among the request's tools", named.Name)
		return "", tools
	}
	return "required", tools[i : i+1]
}
