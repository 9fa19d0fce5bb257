package prompt

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/libpraxo/libpraxo/core/compact"
	"github.com/libpraxo/libpraxo/core/wire"
)

// leastResultTokens is the shortest that a result is cut to: below it, little but the note would be left.
const leastResultTokens = 48

// cutResults cuts the results of the last turn if dropping all that came before would not make them fit. It then
// leaves up to half of the room to the earlier messages, so that one large result does not cost the whole conversation.
func (w *Window) cutResults(added []*wire.Entry) {
	var results []int
	end := w.sentFrom()
	turn := end - 1
	for ; turn > w.prompt && w.seen[turn].Role == wire.Tool; turn-- {
		results = append(results, turn)
	}
	size, kept := sumTokens(w.seen[turn+1:end]), sumTokens(w.seen[:w.first])+tokens(w.seen[w.prompt])+tokens(w.seen[turn])+sumTokens(w.seen[end:])
	room := w.budget - w.overhead() - kept
	if w.budget != w.MaxTokens { // a guess may be too small even for what must be kept
		room = max(room, w.budget/4)
	}
	least := leastResultTokens * len(results)
	if size <= room-min(w.skillTokens(turn), room/2) || room < least || len(results) == 0 {
		return
	}
	room = max(room-min(w.total-w.droppedTokens-size-kept, room/2), least)
	// The small ones come first: they stay whole, and leave the rest of their share to the large.
	slices.SortStableFunc(results, func(a, b int) int { return cmp.Compare(tokens(w.seen[a]), tokens(w.seen[b])) })
	for n, i := range results {
		if share, whole := room/(len(results)-n), tokens(w.seen[i]); whole > share {
			w.seen[i] = w.View.cutTo(added[i-w.prompt], share)
			w.total += tokens(w.seen[i]) - whole
		}
		room -= tokens(w.seen[i])
	}
}

// cutTo gives a result that costs at most so many tokens, if any cut of it does.
func (v *View) cutTo(e *wire.Entry, most int) *wire.Entry {
	result := v.Redact(e.Message)
	if blockTokens(result.ContentBlocks) > most-leastResultTokens {
		note := fmt.Sprintf("[attachments left out to fit the context: %d]", len(result.ContentBlocks))
		result.ContentBlocks = []wire.ContentBlock{{Type: "text", Text: note}}
	}
	// Escapes and the note make a cut text longer than its limit.
	for limit := min(most*compact.BytesPerToken, v.MaxResult); ; {
		cut := v.shorten(result, limit)
		if tokens(cut) <= most || limit == 0 {
			return cut
		}
		limit = max(limit*most/tokens(cut)-compact.BytesPerToken, 0)
	}
}
