package builtin

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/libpraxo/libpraxo/core/internal/port"
	"github.com/libpraxo/libpraxo/core/internal/prompt"
	"github.com/libpraxo/libpraxo/core/wire"
)

// LoadSkill gives the tool that loads skills, and the system message that lists them. Both are nil if there are none.
func LoadSkill(skills port.Skills) (*port.Tool, *wire.Entry) {
	listed := skills.List()
	if len(listed) == 0 {
		return nil, nil
	}
	var catalog strings.Builder
	catalog.WriteString("These skills hold instructions for certain tasks. Before you work on a task that one of them describes, call " +
		prompt.LoadSkill + " with its name, and follow what it says.")
	for _, skill := range listed {
		fmt.Fprintf(&catalog, "\n- %s: %s", skill.Name, strings.Join(strings.Fields(skill.Description), " "))
	}
	return newTool(prompt.LoadSkill, "Load the instructions of a skill, or one of the files that they refer to.",
		`{"type":"object","properties":{"name":{"type":"string","description":"The skill's name."},`+
			`"file":{"type":"string","description":"A path within the skill. Leave it out to get the instructions."}},"required":["name"]}`,
		loader{skills, listed}), prompt.Notes(catalog.String())[0]
}

type loader struct {
	skills port.Skills
	listed []port.Skill
}

func (l loader) Invoke(ctx context.Context, call *port.Call) (port.ToolResult, error) {
	name := argument(call, "name")
	i := slices.IndexFunc(l.listed, func(skill port.Skill) bool { return strings.EqualFold(skill.Name, strings.TrimSpace(name)) })
	if i < 0 {
		return port.ErrorResult(fmt.Sprintf("there is no skill named %.80q: use a name from the list of skills", name)), nil
	}
	return l.skills.Load(ctx, l.listed[i].Name, argument(call, "file"))
}
