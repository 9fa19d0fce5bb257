package journal_test

import (
	"testing"

	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/journal"
)

// A record that can be read can be copied, as a retry does: the copy is read as the same record.
func FuzzRecord(f *testing.F) {
	for _, fields := range []string{
		`"kind":"start","runId":"r","session":{"id":"s"},"options":{"labels":["a"]},"message":{"role":"user","content":"go"},"submitted":true,"attempt":1`,
		`"kind":"decision","step":1,"call":2,"effect":"ask","facts":[{"name":"n","value":1}],"sums":[{"budget":"b","per":"run","key":"k","windowMs":5,"spent":"1/3","max":2.5,"over":true}]`,
		`"kind":"answer","usage":{"inputTokens":1,"outputTokens":2,"cost":0.25},"message":{"role":"assistant","toolCalls":[{"id":"c","name":"t","arguments":{}}]},"held":true`,
		`"kind":"hook","name":"result","decision":"replace","value":[1],"above":1,"sent":2,"error":{"code":"AGENT_BLOCKED","message":"no"}`,
	} {
		f.Add(`{"v":2,"at":"2025-01-31T14:00:00.5Z",` + fields + "}")
	}
	f.Add(`{"v":1,"kind":"approval","path":"/1.1","by":"subagent:ann"}`)
	f.Fuzz(func(t *testing.T, text string) {
		records, err := journal.Decode([]journal.Line{{Record: text}})
		if code := fault.Code(err); err != nil && code != fault.JournalCorrupt && code != fault.StoreFormat {
			t.Fatal(err)
		}
		if err != nil || journal.Stored.Check(text) != nil {
			return
		}
		copied := string(records[0].AppendJSON(nil))
		again, err := journal.Decode([]journal.Line{{Record: copied}})
		if err != nil || journal.Stored.Check(copied) != nil || string(again[0].AppendJSON(nil)) != copied {
			t.Fatalf("its copy %s gives %+v, %v", copied, again, err)
		}
	})
}
