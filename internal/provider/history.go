package provider

import (
	"crypto/sha256"
	"slices"
	"strconv"
	"strings"

	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/media"
	"github.com/libpraxo/libpraxo/core/wire"
)

// Item is a message of a request.
type Item struct {
	*wire.Entry
	// Labels has one element for each call of an assistant's message, or one for the call that a result answers.
	Labels []Label
}

// Label is a call's id and name as the server is to see them.
type Label struct {
	ID, Name string
	// Native says that the id is the one that this server gave.
	Native bool
}

// Captioned gives the files of a call's result behind an introduction, for where they have to travel in a message
// of the user's. It gives nil if there are none.
func (i Item) Captioned() []Content {
	files := Files(&i.Message)
	if files == nil {
		return nil
	}
	what := "Images"
	if slices.ContainsFunc(files, func(file Content) bool { return file.Kind != media.Image }) {
		what = "Files"
	}
	return slices.Insert(files, 0, Content{Kind: media.Text, Text: what + " from the result of " + i.Labels[0].Name + ":"})
}

// label fills Items, and refuses a history whose calls and results do not pair up, as every server would.
func (r *Request) label(entries []*wire.Entry) error {
	r.Items = make([]Item, len(entries))
	calls := 0
	for _, entry := range entries {
		calls += len(entry.ToolCalls)
	}
	labels := make([]Label, 0, calls)
	taken := make(takenIDs, calls)
	var waiting []wire.ToolCall
	for i, entry := range entries {
		item := Item{Entry: entry}
		r.textBytes += len(entry.Content)
		for _, block := range entry.ContentBlocks {
			r.textBytes += len(block.Text)
		}
		switch {
		case entry.Role == wire.Tool:
			if len(waiting) == 0 || waiting[0].ID != entry.ToolID {
				return fault.New(fault.InvalidArgument, "message %d is the result for %q, which is not the next unanswered call", i, entry.ToolID)
			}
			item.Labels, waiting = labels[len(labels)-len(waiting):][:1], waiting[1:]
		case len(waiting) > 0:
			return unanswered(waiting[0])
		case entry.Role == wire.Assistant:
			var given []Part
			if len(entry.ToolCalls) > 0 && r.SameOrigin(entry) {
				given = wire.Memoize(&entry.Memo, layoutKey{}, func() []Part {
					return slices.DeleteFunc(r.Layout(entry).Parts, func(p Part) bool { return p.Kind != CallPart })
				})
			}
			for n, call := range entry.ToolCalls {
				native := n < len(given) && given[n].NativeID
				id := taken.unique(call.ID, native || call.ID != "" && r.protocol.AcceptsID(&r.Quirks, call.ID))
				labels = append(labels, Label{id, r.names.outward(call.Name), native && id == call.ID})
			}
			item.Labels, waiting = labels[len(labels)-len(entry.ToolCalls):], entry.ToolCalls
		case entry.Role == wire.System && i == r.Leading:
			r.Leading++
		}
		r.Items[i] = item
	}
	if len(waiting) > 0 {
		return unanswered(waiting[0])
	}
	return nil
}

func unanswered(call wire.ToolCall) error {
	return fault.New(fault.InvalidArgument, "the call %q has no result", call.ID)
}

// takenIDs counts, for each id of a request, the replacements that were tried for it.
type takenIDs map[string]int

// unique gives id, or a replacement if it is taken or not acceptable. The outcome depends only on the
// calls before it, so a growing conversation keeps its prefix.
func (t takenIDs) unique(id string, acceptable bool) string {
	fresh := id
	for _, used := t[id]; used || !acceptable && fresh == id; _, used = t[fresh] {
		t[id]++
		if name := kimiName(id); acceptable && name != "" {
			fresh = "functions." + name + ":" + strconv.Itoa(t[id])
		} else {
			sum := sha256.Sum256([]byte(strconv.Itoa(t[id]) + " " + id))
			fresh = nineCharacters(sum[:])
		}
	}
	t[fresh] = 0
	return fresh
}

// kimiName gives NAME from an id of the form functions.NAME:N, or "". Kimi imitates the ids that it sees.
func kimiName(id string) string {
	rest, prefixed := strings.CutPrefix(id, "functions.")
	name, _, numbered := strings.Cut(rest, ":")
	if !prefixed || !numbered {
		return ""
	}
	return name
}

func nineCharacters(seed []byte) string {
	const alphabet = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
	var id [9]byte
	for i := range id {
		id[i] = alphabet[int(seed[i])%len(alphabet)]
	}
	return string(id[:])
}

// Opening is the user's message for a conversation that would start with the model's, as a compacted one can.
const Opening = "(The conversation continues.)"
