package mcp

import (
	"sync"

	"github.com/libpraxo/libpraxo/internal/secret"
)

const tailBytes = 2048

// tail keeps the end of what is written to it.
type tail struct {
	mu    sync.Mutex
	bytes []byte
	cut   bool
}

func (t *tail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.cut = t.cut || len(t.bytes)+len(p) > tailBytes
	t.bytes = append(t.bytes, p[max(0, len(p)-tailBytes):]...)
	t.bytes = t.bytes[max(0, len(t.bytes)-tailBytes):]
	return len(p), nil
}

// text gives what was kept, without secrets, even one whose start was dropped.
func (t *tail) text(secrets *secret.Scrubber) string {
	t.mu.Lock()
	defer t.mu.Unlock()
	text := string(t.bytes)
	if t.cut {
		text = "..." + secrets.TrimPartial(text)
	}
	return secrets.Message(text, maxMessageBytes)
}
