package config

import (
	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/media"
	"github.com/libpraxo/libpraxo/core/wire"
)

// FindFile gives the file that has an id.
type FindFile func(id string) (file wire.ContentBlock, found bool)

// addFiles puts the option "files" into the prompt. It takes no path, since options may come from a client.
func addFiles(options *core.Options, files []string, find FindFile) (err error) {
	for i, reference := range files {
		var block wire.ContentBlock
		found := media.IsLink(reference)
		if found {
			if block, err = media.Link(reference); err != nil {
				return fault.Wrap(err, fault.InvalidOptions, "options: files[%d]", i)
			}
		} else if find != nil {
			block, found = find(reference)
		}
		if !found {
			return fault.New(fault.InvalidOptions, "options: files[%d]: %.80q is neither a URL nor the id of a file that is alive", i, reference)
		}
		options.ContentBlocks = append(options.ContentBlocks, block)
	}
	return nil
}
