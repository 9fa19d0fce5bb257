package config

import (
	"github.com/libpraxo/libpraxo/adapters/skills"
	"github.com/libpraxo/libpraxo/core"
)

func (b *builder) addBuiltInTools() (err error) {
	d, c := &b.doc, &b.config
	c.ReadResults = d.ReadResults
	if isOn(d.ToolSearch) {
		c.ToolSearch = new(core.ToolSearch)
		err = decodeSwitch(d.ToolSearch, c.ToolSearch)
	}
	if err == nil && len(d.Skills) > 0 {
		c.Skills, err = skills.Open(d.Skills...)
	}
	return err
}
