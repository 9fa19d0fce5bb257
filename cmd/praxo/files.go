package main

import (
	"cmp"
	"io"
	"os"

	"github.com/libpraxo/libpraxo/core/media"
	"github.com/libpraxo/libpraxo/core/wire"
)

// readFiles gives the blocks of the --file flags.
func readFiles(names []string) (blocks []wire.ContentBlock, err error) {
	for _, name := range names {
		block, err := readFile(name)
		if err != nil {
			return nil, usageError("--file: %v", err)
		}
		blocks = append(blocks, block)
	}
	return blocks, nil
}

func readFile(name string) (wire.ContentBlock, error) {
	if media.IsLink(name) {
		return media.Link(name)
	}
	file, err := os.Open(name)
	if err != nil {
		return wire.ContentBlock{}, err
	}
	defer func() { _ = file.Close() }() // it was only read
	data, err := io.ReadAll(io.LimitReader(file, media.MaxFileBytes+1))
	if err != nil {
		return wire.ContentBlock{}, err
	}
	return media.File(name, "", string(data))
}

// fileNames names a message's files for a timeline.
func fileNames(message *wire.Message) (names []string) {
	for _, block := range message.ContentBlocks {
		if block.Type != "text" {
			names = append(names, cmp.Or(block.Name, block.MimeType, block.Type))
		}
	}
	return names
}
