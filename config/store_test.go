//go:build !praxo_no_sqlite

package config_test

import (
	"os"
	"strings"
	"testing"

	"github.com/libpraxo/libpraxo/config"
	"github.com/libpraxo/libpraxo/core/fault"
)

func TestAStoreHoldsMemoryAndKeyedJournals(t *testing.T) {
	t.Chdir(t.TempDir())
	const store = `{"url": "sqlite:runs.db", "keyEnv": "K"}`
	env := map[string]string{"K": "key"}
	_, err := config.OpenArchive(store, env, true)
	wantError(t, err, fault.Store, "runs.db")

	agent := newAgent(t, `{"memory": true, "store": `+store+`}`, env)
	model := strings.Replace(scripted("kept"), "{", `{"apiKey": "SECRET", `, 1)
	result := wantOutput(t, agent, `{"runId": "r", "model": `+model+`}`, "kept")
	agent.Close()

	archive, err := config.OpenArchive(store, env, true)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = archive.Close() }()
	if records, err := archive.Search(t.Context(), "", result.Session().ID, "kept", 0); err != nil || len(records) != 1 {
		t.Errorf("memory has %v, %v", records, err)
	}
	if text, err := archive.ExportJournal(t.Context(), "", "r"); err != nil || strings.Contains(string(text), "SECRET") {
		t.Errorf("the journal is %s, %v", text, err)
	}
	if _, _, err := archive.Verify(t.Context(), "", "r", result.Head); err != nil {
		t.Error(err)
	}
	archive.Key = nil
	_, _, err = archive.Verify(t.Context(), "", "r", "")
	wantError(t, err, fault.JournalCorrupt, "key")
}

func TestALateMistakeClosesTheStore(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, mistake := range []string{`"subagents": {"a": {}}`, `"structuredOutput": {"schema": {"type": 1}}`} {
		if _, err := config.New(`{"store": "sqlite:runs.db", `+mistake+`}`, nil); err == nil {
			t.Fatal("no error for", mistake)
		}
		// SQLite removes its -wal and -shm files when the last connection closes.
		if files, err := os.ReadDir("."); err != nil || len(files) > 1 {
			t.Errorf("left behind: %v, %v", files, err)
		}
	}
}
