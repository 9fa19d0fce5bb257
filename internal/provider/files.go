package provider

import (
	"net/http"
	"slices"
	"sync/atomic"

	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/media"
	"github.com/libpraxo/libpraxo/core/wire"
)

// fileAge is a bit set of the files to replace by notes, since the server may have refused one of them.
// Those of the current prompt always go as they are.
type fileAge uint8

const (
	olderFiles fileAge = 1 << iota // from before the model's last turn
	newerFiles                     // from after it, such as a tool's latest results
)

// filesKey is the Memo key of an entry's forms for one origin.
type filesKey string

// forms is an entry that has more than text, as it can be sent.
type forms struct {
	full     *wire.Entry // with notes in place of what the protocol cannot carry
	noted    *wire.Entry // with notes in place of all files; nil if full has none
	unusable string      // the type of something that the protocol cannot carry
	refused  atomic.Bool // the server took the conversation only with noted
}

// sentFiles is an entry of a request whose files could be replaced.
type sentFiles struct {
	*forms
	age fileAge
}

// prepareFiles gives the conversation with only text, and files that the protocol carries. So many sent
// messages follow the prompt, if the model has not had a turn since it.
func (r *Request) prepareFiles(entries []*wire.Entry, sent int) ([]*wire.Entry, error) {
	prepared := entries
	age, promptOpen := newerFiles, true
	for i, entry := range slices.Backward(entries) {
		isPrompt := promptOpen && entry.Role == wire.User && !entry.Synthetic
		promptOpen = promptOpen && (entry.Role == wire.System || entry.Synthetic || isPrompt && sent > 0)
		if isPrompt {
			sent--
		}
		if entry.Role == wire.Assistant {
			age = olderFiles
		}
		if !slices.ContainsFunc(entry.ContentBlocks, func(b wire.ContentBlock) bool { return b != wire.ContentBlock{Type: "text", Text: b.Text} }) {
			continue
		}
		if &prepared[0] == &entries[0] {
			prepared = slices.Clone(entries)
		}
		f := wire.Memoize(&entry.Memo, filesKey(r.Origin+" "+r.Model), func() *forms { return r.formsOf(entry) })
		prepared[i] = f.full
		switch {
		case isPrompt && f.unusable != "":
			return nil, fault.New(fault.InvalidArgument, "the prompt has a file that %s cannot take: %.500s", r.protocol.Name, f.unusable)
		case isPrompt || f.noted == nil:
		case f.refused.Load():
			prepared[i] = f.noted
		default:
			if r.files = append(r.files, sentFiles{f, age}); r.replaced&age != 0 {
				prepared[i] = f.noted
			}
		}
	}
	return prepared, nil
}

// CheckFiles fails as a call with that prompt would.
func (m *model) CheckFiles(prompt *wire.Entry) error {
	_, err := (&Request{target: m.target.Load()}).prepareFiles([]*wire.Entry{prompt}, 0)
	return err
}

func (r *Request) formsOf(entry *wire.Entry) *forms {
	f := &forms{}
	var full, noted []wire.ContentBlock
	text := func(text string) wire.ContentBlock { return wire.ContentBlock{Type: "text", Text: text} }
	for _, block := range entry.ContentBlocks {
		content := media.Of(block)
		if content.Text != "" {
			full, noted = append(full, text(content.Text)), append(noted, text(content.Text))
		}
		if content.Kind == media.Text || content.Kind == media.TextFile {
			continue
		}
		noted = append(noted, text(content.Note()))
		if (entry.Role == wire.User || entry.Role == wire.Tool) && r.protocol.Carries(content) {
			block.Text = ""
			full, f.noted = append(full, block), &wire.Entry{Message: entry.Message}
		} else {
			full, f.unusable = append(full, text(content.Note())), describe(content)
		}
	}
	f.full = &wire.Entry{Message: entry.Message}
	if f.full.ContentBlocks = full; f.noted != nil {
		f.noted.ContentBlocks = noted
	}
	return f
}

func describe(content Content) string {
	what := content.Title()
	switch {
	case content.Link != "":
		return "a link to " + what
	case !content.Inline():
		return what + " (it is empty)"
	case content.Kind == media.Unknown:
		return what + " (its bytes are no PNG, JPEG, GIF, WebP, PDF, known audio or UTF-8 text)"
	}
	return what
}

// nextToReplace gives the files to replace after a failure, or 0 if that is no use. The older ones go first, so
// that a model at its limit of images still sees the newest.
func (r *Request) nextToReplace(failed *failure) fileAge {
	var present fileAge
	for _, f := range r.files {
		present |= f.age
	}
	if present != 0 && mayBlameFile(failed) {
		for next := r.replaced + 1; next <= present; next++ {
			if next&present == next {
				return next
			}
		}
	}
	return 0
}

// mayBlameFile reports whether a file could be the cause. Many servers refuse one without saying so.
func mayBlameFile(failed *failure) bool {
	switch {
	case failed.status == http.StatusRequestEntityTooLarge:
		return true
	case failed.status > http.StatusInternalServerError, failed.code != fault.Model && failed.code != fault.ModelRefusal && failed.code != fault.ModelContextOverflow:
		return false
	case failed.code == fault.Model && slices.Contains([]int{http.StatusBadRequest, http.StatusUnsupportedMediaType, http.StatusUnprocessableEntity}, failed.status):
		return true
	case failed.code == fault.ModelContextOverflow:
		return Mentions(failed.searchText, "request_too_large", "payload size")
	}
	return Mentions(failed.searchText, "image", "audio", "video", "pdf", "file input", "multimodal", " vision", "cannot make get request")
}

// rememberReplaced spares the conversation's later requests the same refusal.
func (r *Request) rememberReplaced() {
	for _, f := range r.files {
		if r.replaced&f.age != 0 {
			f.refused.Store(true)
		}
	}
}
