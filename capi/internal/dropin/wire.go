package dropin

// #include "dropin.h"
import "C"

import (
	"math"

	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/wire"
)

// The C Core's callers are read as its getters would read them: an unknown key is passed over, and a member of
// the wrong type is absent.

// member is px_obj_get.
func member(object *C.PxValue, key string) *C.PxValue {
	for _, pair := range pairsOf(object) {
		if C.GoString(pair.key) == key {
			return pair.value
		}
	}
	return nil
}

func textMember(object *C.PxValue, key string) (text string, found bool) {
	if v := member(object, key); is(v, C.PX_STR) {
		return copyText(*as[*C.char](v)), true
	}
	return "", false
}

func readTokens(response *C.PxValue, key string) (int64, error) {
	v := member(response, key)
	if !is(v, C.PX_NUM) {
		return 0, nil
	}
	if count := *as[float64](v); math.Abs(count) < math.MaxInt64 {
		return int64(count), nil
	}
	return 0, fault.New(fault.InvalidUsage, "%s is no integer of 64 bits", key)
}

func readToolCalls(message *C.PxValue) (calls []wire.ToolCall, err error) {
	for i, call := range itemsOf(member(message, "toolCalls")) {
		id, hasID := textMember(call, "id")
		name, hasName := textMember(call, "name")
		arguments := member(call, "arguments")
		if !hasID || !hasName || arguments == nil {
			return nil, fault.New(fault.Model, "toolCalls[%d] needs an id, a name and arguments", i)
		}
		text, err := stringify(arguments)
		if err != nil {
			return nil, fault.Wrap(err, fault.Model, "toolCalls[%d]", i)
		}
		calls = append(calls, wire.ToolCall{ID: id, Name: name, Arguments: wire.JSON(text)})
	}
	return calls, nil
}

// readResponse reads what a generate callback gave.
func readResponse(v *C.PxValue) (response wire.Response, err error) {
	if !is(v, C.PX_OBJ) {
		return response, fault.New(fault.Model, "generate gave no object")
	}
	if response.Usage.InputTokens, err = readTokens(v, "inputTokens"); err != nil {
		return response, err
	}
	if response.Usage.OutputTokens, err = readTokens(v, "outputTokens"); err != nil {
		return response, err
	}
	response.Message.Content, _ = textMember(v, "content")
	response.Message.ToolCalls, err = readToolCalls(v)
	return response, err
}

func readMessage(v *C.PxValue) (message wire.Message, err error) {
	if message.Role, _ = textMember(v, "role"); message.Role == "" {
		return message, fault.New(fault.InvalidOptions, "a message needs a role")
	}
	message.Content, _ = textMember(v, "content")
	message.ToolID, _ = textMember(v, "toolId")
	for _, given := range itemsOf(member(v, "contentBlocks")) {
		var block wire.ContentBlock
		block.Type, _ = textMember(given, "type")
		block.Text, _ = textMember(given, "text")
		block.ImageURL, _ = textMember(given, "image_url")
		block.Data, _ = textMember(given, "data")
		message.ContentBlocks = append(message.ContentBlocks, block)
	}
	message.ToolCalls, err = readToolCalls(v)
	return message, err
}

// readSession makes a session of an array of messages. It is nil if there is no array.
func readSession(v *C.PxValue) (session *core.Session, err error) {
	if v == nil || is(v, C.PX_NULL) {
		return nil, nil
	}
	if !is(v, C.PX_ARR) {
		return nil, fault.New(fault.InvalidOptions, "the messages are no array")
	}
	messages := make([]wire.Message, len(itemsOf(v)))
	for i, item := range itemsOf(v) {
		if messages[i], err = readMessage(item); err != nil {
			return nil, err
		}
	}
	return core.NewSession(wire.SessionRef{}, messages)
}
