package prompt

import (
	"slices"
	"strings"

	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/core/wire"
)

// LoadSkill is the name of the tool whose results are instructions.
const LoadSkill = "load_skill"

// Skills that the model has loaded may keep this fraction of the context budget.
const skillsShare = 4

// span is seen[start:end]: a turn and its results.
type span struct{ start, end int }

// keepSkill pins a turn that has loaded a skill, and reports whether it did. A model that loses its instructions does
// not know that it has, and goes on without them. The oldest give way to it.
func (w *Window) keepSkill(turn span) bool {
	room := w.budget/skillsShare - sumTokens(w.seen[turn.start:turn.end])
	if w.dropSystem || room < 0 || !loadsSkill(w.seen[turn.start:turn.end]) {
		return false
	}
	for _, old := range w.skills {
		room -= sumTokens(w.seen[old.start:old.end])
	}
	for ; room < 0; w.skills = w.skills[1:] {
		old := w.skills[0]
		size := sumTokens(w.seen[old.start:old.end])
		room, w.droppedTokens, w.dropped = room+size, w.droppedTokens+size, w.dropped+old.end-old.start
		w.pinned = slices.DeleteFunc(w.pinned, func(i int) bool { return old.start <= i && i < old.end })
	}
	for w.skills = append(w.skills, turn); w.cut < turn.end; w.cut++ {
		w.pinned = append(w.pinned, w.cut)
	}
	return true
}

// skillTokens gives how much the skills that were loaded before seen[end] may keep.
func (w *Window) skillTokens(end int) (total int) {
	if w.Skills == nil {
		return 0
	}
	for _, old := range w.skills {
		total += sumTokens(w.seen[old.start:old.end])
	}
	for i := w.cut; i < end; i++ {
		if turn := w.seen[i:min(i+1+len(w.seen[i].ToolCalls), end)]; loadsSkill(turn) {
			total += sumTokens(turn)
		}
	}
	return min(total, w.budget/skillsShare)
}

func loadsSkill(turn []*wire.Entry) bool {
	for i, call := range turn[0].ToolCalls {
		if call.Name == LoadSkill && i+1 < len(turn) && !turn[i+1].IsError && !namesFile(call.Arguments) {
			return true
		}
	}
	return false
}

// namesFile reports whether a call asks for another file than the instructions, however it spells their path.
func namesFile(arguments wire.JSON) bool {
	for key, value := range jsontext.Members(string(arguments)) {
		if key == "file" {
			file := strings.TrimLeft(strings.TrimSpace(jsontext.Unquote(value)), `./\`)
			return file != "" && !strings.EqualFold(file, "SKILL.md")
		}
	}
	return false
}
