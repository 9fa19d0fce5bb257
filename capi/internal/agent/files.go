package agent

// #include "agent.h"
import "C"

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/libpraxo/libpraxo/capi/internal/bridge"
	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/media"
	"github.com/libpraxo/libpraxo/core/wire"
)

// fileBox is a praxo_file. Its id is its handle's number.
type fileBox struct {
	bridge.Texts
	block wire.ContentBlock
}

//export prx_file_new
func prx_file_new(data *C.prx_str, length uintptr, nameText, typeText *C.prx_str, out, errorOut *handle) status {
	return bridge.GiveHandle(out, errorOut, func() (*fileBox, error) {
		bytes, dataErr := bridge.Borrow("the file's data", data, length)
		name, nameErr := bridge.OptionalText("the file's name", nameText)
		mediaType, typeErr := bridge.OptionalText("the file's media type", typeText)
		if err := cmp.Or(dataErr, nameErr, typeErr, media.CheckSize(name, len(bytes))); err != nil {
			return nil, err
		}
		block, err := media.File(name, mediaType, strings.Clone(bytes))
		return &fileBox{block: block}, err
	})
}

//export prx_file_id
func prx_file_id(h handle) address {
	return bridge.Get(h, func(f *fileBox) address {
		return f.Text(0, nil, func() string { return strconv.FormatUint(uint64(h), 10) })
	})
}

//export prx_file_free
func prx_file_free(h handle) { bridge.Free[*fileBox](h) }

// findFile gives the file that a run's options name.
func findFile(id string) (wire.ContentBlock, bool) {
	h, _ := strconv.ParseUint(id, 10, 64) // 0 is no handle
	f, err := bridge.Lookup[*fileBox](handle(h), "file")
	if err != nil {
		return wire.ContentBlock{}, false
	}
	return f.block, true
}

//export prx_run_attach
func prx_run_attach(h handle, id C.uint64_t, file handle, errorOut *handle) status {
	return guardRun(h, errorOut, func(r *runBox) error {
		f, err := bridge.Lookup[*fileBox](file, "file")
		if err != nil {
			return err
		}
		i := slices.IndexFunc(r.held, func(b *block) bool { return b.id == uint64(id) && b.kind == core.TaskTool })
		if i < 0 {
			return fault.New(fault.InvalidReply, "task %d is no tool's call that awaits its answer", uint64(id))
		}
		r.held[i].files = append(r.held[i].files, f.block)
		return nil
	})
}
