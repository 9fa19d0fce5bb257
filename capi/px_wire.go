package main

// #include "px_bridge.h"
import "C"

import (
	"math"

	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/wire"
)

// The C Core's callers are read as its getters would read them: an unknown key is passed over, and a member of
// the wrong type is absent.

// pxMember is px_obj_get.
func pxMember(object *C.PxValue, key string) *C.PxValue {
	for _, pair := range pxPairs(object) {
		if C.GoString(pair.key) == key {
			return pair.value
		}
	}
	return nil
}

func pxTextMember(object *C.PxValue, key string) (text string, found bool) {
	if v := pxMember(object, key); pxIs(v, C.PX_STR) {
		return pxText(*pxAs[*C.char](v)), true
	}
	return "", false
}

func pxTokens(response *C.PxValue, key string) (int64, error) {
	v := pxMember(response, key)
	if !pxIs(v, C.PX_NUM) {
		return 0, nil
	}
	if count := *pxAs[float64](v); math.Abs(count) < math.MaxInt64 {
		return int64(count), nil
	}
	return 0, fault.New(fault.InvalidUsage, "%s is no integer of 64 bits", key)
}

func pxToolCalls(message *C.PxValue) (calls []wire.ToolCall, err error) {
	for i, call := range pxItems(pxMember(message, "toolCalls")) {
		id, hasID := pxTextMember(call, "id")
		name, hasName := pxTextMember(call, "name")
		arguments := pxMember(call, "arguments")
		if !hasID || !hasName || arguments == nil {
			return nil, fault.New(fault.Model, "toolCalls[%d] needs an id, a name and arguments", i)
		}
		text, err := pxJSON(arguments)
		if err != nil {
			return nil, fault.Wrap(err, fault.Model, "toolCalls[%d]", i)
		}
		calls = append(calls, wire.ToolCall{ID: id, Name: name, Arguments: wire.JSON(text)})
	}
	return calls, nil
}

// pxResponse reads what a generate callback gave.
func pxResponse(v *C.PxValue) (response wire.Response, err error) {
	if !pxIs(v, C.PX_OBJ) {
		return response, fault.New(fault.Model, "generate gave no object")
	}
	if response.Usage.InputTokens, err = pxTokens(v, "inputTokens"); err != nil {
		return response, err
	}
	if response.Usage.OutputTokens, err = pxTokens(v, "outputTokens"); err != nil {
		return response, err
	}
	response.Message.Content, _ = pxTextMember(v, "content")
	response.Message.ToolCalls, err = pxToolCalls(v)
	return response, err
}

func pxMessage(v *C.PxValue) (message wire.Message, err error) {
	if message.Role, _ = pxTextMember(v, "role"); message.Role == "" {
		return message, fault.New(fault.InvalidOptions, "a message needs a role")
	}
	message.Content, _ = pxTextMember(v, "content")
	message.ToolID, _ = pxTextMember(v, "toolId")
	for _, given := range pxItems(pxMember(v, "contentBlocks")) {
		var block wire.ContentBlock
		block.Type, _ = pxTextMember(given, "type")
		block.Text, _ = pxTextMember(given, "text")
		block.ImageURL, _ = pxTextMember(given, "image_url")
		block.Data, _ = pxTextMember(given, "data")
		message.ContentBlocks = append(message.ContentBlocks, block)
	}
	message.ToolCalls, err = pxToolCalls(v)
	return message, err
}

// pxSession makes a session of an array of messages. It is nil if there is no array.
func pxSession(v *C.PxValue) (session *core.Session, err error) {
	if v == nil || pxIs(v, C.PX_NULL) {
		return nil, nil
	}
	if !pxIs(v, C.PX_ARR) {
		return nil, fault.New(fault.InvalidOptions, "the messages are no array")
	}
	messages := make([]wire.Message, len(pxItems(v)))
	for i, item := range pxItems(v) {
		if messages[i], err = pxMessage(item); err != nil {
			return nil, err
		}
	}
	return core.NewSession(wire.SessionRef{}, messages)
}
