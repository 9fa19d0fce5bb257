package dropin

// #include "dropin.h"
import "C"

import (
	"math"
	"sync"
	"sync/atomic"

	"github.com/libpraxo/libpraxo/core/compact"
	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/core/limit"
	"github.com/libpraxo/libpraxo/core/pii"
	"github.com/libpraxo/libpraxo/core/schema"
	"github.com/libpraxo/libpraxo/core/structured"
	"github.com/libpraxo/libpraxo/core/wire"
)

func readContext(first *C.PxContextMessage, count C.size_t) []wire.Message {
	given := borrowList(first, count)
	messages := make([]wire.Message, len(given))
	for i, message := range given {
		messages[i].Role, messages[i].Content = copyText(message.role), copyText(message.content)
	}
	return messages
}

//export prx_px_estimate_tokens
func prx_px_estimate_tokens(first *C.PxContextMessage, count C.size_t) C.int {
	return orZero(func() (C.int, error) {
		return C.int(min(compact.Estimate(readContext(first, count)), math.MaxInt32)), nil
	})
}

//export prx_px_compact_context
func prx_px_compact_context(arena *C.PxArena, budget *C.PxContextBudget, first *C.PxContextMessage, count C.size_t, out **C.PxContextMessage, outCount *C.size_t) address {
	return giveCode(func() error {
		kept, err := compact.Compact(readContext(first, count), compact.Budget{MaxTokens: int(budget.max_tokens), KeepRecent: int(budget.keep_recent)})
		if err == nil {
			*out, *outCount = arenaList(arena, kept, func(message wire.Message) C.PxContextMessage {
				return C.PxContextMessage{role: arenaText(arena, message.Role), content: arenaText(arena, message.Content)}
			})
		}
		return err
	})
}

//export prx_px_pii_redact
func prx_px_pii_redact(arena *C.PxArena, text *C.prx_str) address {
	return giveMemory(func() (*C.char, error) { return arenaText(arena, pii.Contract().Text(copyText(text))), nil })
}

//export prx_px_redact_value
func prx_px_redact_value(arena *C.PxArena, v *C.PxValue) address {
	return giveMemory(func() (*C.PxValue, error) {
		text, err := stringify(v)
		if err == nil {
			text, err = pii.Contract().JSON(text)
		}
		if err != nil {
			return nil, err
		}
		return parse(arena, text)
	})
}

func compileSchema(v *C.PxValue) (*schema.Schema, error) {
	if v == nil {
		return nil, nil
	}
	text, err := stringify(v)
	if err != nil {
		return nil, err
	}
	return schema.Compile(text, schema.Contract, jsontext.Limits{})
}

//export prx_px_apply_structured
func prx_px_apply_structured(arena *C.PxArena, config *C.PxStructuredOutput, text *C.prx_str) address {
	return giveMemory(func() (*C.char, error) {
		compiled, err := compileSchema(config.schema)
		if err != nil {
			return nil, err
		}
		valid, err := structured.Apply(compiled, copyText(text), int(config.max_repairs), func(previous string, _ []schema.Violation, _ int) (string, error) {
			return copyText(C.prx_px_repair(arena, config, arenaText(arena, previous))), nil
		})
		return arenaText(arena, valid), err
	})
}

// countCall counts one call in the caller's struct, unless check refuses it.
func countCall(counter *C.int, most C.int, check func(used, limit int) error) address {
	return giveCode(func() error {
		for {
			used := atomic.LoadInt32((*int32)(counter))
			err := check(int(used), int(most))
			if err != nil || used == math.MaxInt32 || atomic.CompareAndSwapInt32((*int32)(counter), used, used+1) {
				return err
			}
		}
	})
}

//export prx_px_count_model
func prx_px_count_model(counter *C.int, most C.int) address {
	return countCall(counter, most, limit.Model)
}

//export prx_px_count_tool
func prx_px_count_tool(counter *C.int, most C.int) address {
	return countCall(counter, most, limit.Tool)
}

var listStreamKinds sync.Once

// prx_px_stream_kinds fills prx_px_stream_kind_list, and gives its length.
//
//export prx_px_stream_kinds
func prx_px_stream_kinds() C.size_t {
	return orZero(func() (C.size_t, error) {
		kinds := wire.StreamKinds()
		listStreamKinds.Do(func() {
			for i, kind := range kinds {
				C.prx_px_stream_kind_list[i] = staticText(kind)
			}
		})
		return C.size_t(len(kinds)), nil
	})
}

//export prx_px_select_tools
func prx_px_select_tools(arena *C.PxArena, selection **C.prx_str, selectionCount C.size_t, tools **C.prx_str, toolCount C.size_t, out ***C.prx_str) C.size_t {
	return orZero(func() (count C.size_t, _ error) {
		selected := limit.Select(copyTexts(selection, selectionCount), copyTexts(tools, toolCount), func(name string) string { return name })
		*out, count = arenaList(arena, selected, func(name string) *C.char { return arenaText(arena, name) })
		return count, nil
	})
}

//export prx_px_check_tool_selected
func prx_px_check_tool_selected(selection **C.prx_str, count C.size_t, name *C.prx_str) address {
	return giveCode(func() error { return limit.Check(copyTexts(selection, count), copyText(name)) })
}
