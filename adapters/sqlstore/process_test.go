package sqlstore_test

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/libpraxo/libpraxo/adapters/sqlstore"
	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/fault"
)

// roles are what the test binary does as a child process.
var roles = map[string]func(core.Store){
	"own": func(store core.Store) {
		must(start(store, "r"))
		fmt.Println("ready")
		must(io.ReadAll(os.Stdin))
	},
	"three": func(store core.Store) {
		for _, id := range []string{"a", "b", "c"} {
			must(start(store, id))
		}
		fmt.Println("ready")
		must(io.ReadAll(os.Stdin))
	},
	"write": func(store core.Store) {
		lease := must(start(store, "r"))
		for seq := 2; lease.Commit(ctx, core.Batch{Lines: lines(seq, seq+19), Status: core.Running}) == nil; seq += 20 {
			fmt.Println(seq + 19)
		}
	},
	"race": func(store core.Store) {
		for i := range racedRuns {
			id := fmt.Sprint(i)
			lease, err := start(store, id)
			if err == nil {
				err = lease.Commit(ctx, step(2, core.Paused))
			}
			tolerate(err, fault.RunExists)
		}
		for i := range racedRuns {
			lease, err := store.Claim(ctx, "", fmt.Sprint(i))
			if err == nil {
				fmt.Println(i)
				err = lease.Commit(ctx, step(3, core.Completed))
			}
			tolerate(err, fault.RunBusy, fault.RunFinished)
		}
	},
}

const racedRuns = 200

func tolerate(err error, codes ...string) {
	for _, code := range codes {
		if fault.Code(err) == code {
			return
		}
	}
	must(0, err)
}

func TestMain(m *testing.M) {
	role, address, isChild := strings.Cut(os.Getenv("SQLSTORE_TEST_CHILD"), " ")
	if !isChild {
		os.Exit(m.Run())
	}
	store := must(database(address).try(sqlstore.Options{}))
	roles[role](store)
	must(0, store.Close())
}

type child struct {
	*exec.Cmd
	input  io.WriteCloser // kept open, so that the child waits
	output *bufio.Scanner
}

func command(db database, role string) *exec.Cmd {
	cmd := exec.Command(must(os.Executable()))
	cmd.Env, cmd.Stderr = append(os.Environ(), "SQLSTORE_TEST_CHILD="+role+" "+string(db)), os.Stderr
	return cmd
}

func launch(t *testing.T, cmd *exec.Cmd) (child, error) {
	c := child{cmd, must(cmd.StdinPipe()), bufio.NewScanner(must(cmd.StdoutPipe()))}
	err := cmd.Start()
	if err == nil {
		t.Cleanup(func() { _ = errors.Join(cmd.Process.Kill(), cmd.Wait()) })
	}
	return c, err
}

func (c child) line() string {
	c.output.Scan()
	return c.output.Text()
}

// claimOnceKilled does not wait for the child, which therefore stays a zombie.
func claimOnceKilled(t *testing.T, store core.Store, owner child) {
	equal(t, owner.line(), "ready")
	fails(t, errOf(store.Claim(ctx, "", "r")), fault.RunBusy)
	ok(t, owner.Process.Kill())
	eventually(t, "the owner has died", func() bool { return !must(store.Run(ctx, "", "r")).Owned })
	ok(t, must(store.Claim(ctx, "", "r")).Commit(ctx, step(2, core.Completed)))
}

func TestDeadOwnersRunIsFreeAtOnce(t *testing.T) {
	onBoth(t, func(t *testing.T, db database) {
		claimOnceKilled(t, db.open(t), must(launch(t, command(db, "own"))))
	})
}

func TestAnOwnersFileGoesWithTheLastOfItsRuns(t *testing.T) {
	onBoth(t, func(t *testing.T, db database) {
		store, pattern := db.open(t), filepath.Join(os.TempDir(), "praxo-owner-*")
		if path, isFile := db.file(); isFile {
			pattern = path + "-owner-*"
		}
		files := func() int { return len(must(filepath.Glob(pattern))) }
		takers := []func(id string) error{
			func(id string) error { return must(store.Claim(ctx, "", id)).Commit(ctx, step(2, core.Completed)) },
			func(id string) error { return store.DeleteRun(ctx, "", id) },
			func(id string) error { return store.DeleteSession(ctx, "", must(store.Run(ctx, "", id)).SessionID) },
		}
		for round := range len(takers) + 1 {
			owner, killed := must(launch(t, command(db, "three"))), round < len(takers)
			equal(t, owner.line(), "ready")
			if killed {
				ok(t, owner.Process.Kill())
			}
			ok(t, owner.input.Close())
			equal(t, owner.Wait() != nil, killed)
			for i, id := range []string{"a", "b", "c"} {
				equal(t, files() == 1, killed) // while a run needs it to be free at once
				ok(t, takers[(round+i)%len(takers)](id))
				tolerate(store.DeleteRun(ctx, "", id), fault.RunNotFound)
			}
			equal(t, files(), 0)
		}
	})
}

func TestKillLosesNoCommitAndSplitsNoBatch(t *testing.T) {
	onBoth(t, func(t *testing.T, db database) {
		writer := must(launch(t, command(db, "write")))
		for range 9 {
			writer.line()
		}
		equal(t, writer.line(), "201")
		ok(t, writer.Process.Kill())
		_ = writer.Wait()
		store := db.open(t)
		lease := must(store.Claim(ctx, "", "r"))
		stored := must(store.Journal(ctx, "", "r"))
		if len(stored) < 201 || len(stored)%20 != 1 {
			t.Fatalf("%d lines", len(stored))
		}
		equal(t, stored, lines(1, len(stored)))
		ok(t, lease.Commit(ctx, step(len(stored)+1, core.Completed)))
	})
}

// The processes also race to create the store.
func TestEightProcessesClaimEachRunOnce(t *testing.T) {
	onBoth(t, func(t *testing.T, db database) {
		var racers []child
		for range 8 {
			racers = append(racers, must(launch(t, command(db, "race"))))
		}
		claims := map[string]int{}
		for _, racer := range racers {
			for racer.output.Scan() {
				claims[racer.output.Text()]++
			}
			ok(t, racer.Wait())
		}
		for i := range racedRuns {
			equal(t, claims[fmt.Sprint(i)], 1)
		}
		equal(t, len(must(db.open(t).Runs(ctx, "", core.RunFilter{Status: core.Completed}))), racedRuns)
	})
}
