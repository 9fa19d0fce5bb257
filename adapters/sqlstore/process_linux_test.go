package sqlstore_test

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/internal/testenv"
)

func TestOwnerInAnotherPIDNamespace(t *testing.T) {
	onBoth(t, func(t *testing.T, db database) {
		store, cmd := db.open(t), command(db, "own")
		cmd.SysProcAttr = &syscall.SysProcAttr{
			Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWPID,
			UidMappings: []syscall.SysProcIDMap{{ContainerID: os.Getuid(), HostID: os.Getuid(), Size: 1}},
			GidMappings: []syscall.SysProcIDMap{{ContainerID: os.Getgid(), HostID: os.Getgid(), Size: 1}},
		}
		owner, err := launch(t, cmd)
		if err != nil {
			testenv.Skip(t, "needs user namespaces: "+err.Error())
		}
		claimOnceKilled(t, store, owner)
	})
}

func TestStoppedOwnerStillOwns(t *testing.T) {
	onBoth(t, func(t *testing.T, db database) {
		owner := must(launch(t, command(db, "own")))
		equal(t, owner.line(), "ready")
		ok(t, owner.Process.Signal(syscall.SIGSTOP))
		fails(t, errOf(db.open(t).Claim(ctx, "", "r")), fault.RunBusy)
	})
}

func init() {
	roles["fill"] = func(store core.Store) {
		lease := must(start(store, "r"))
		var limit syscall.Rlimit
		must(0, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &limit))
		must(0, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 400_000, Max: limit.Max}))
		seq := 1
		var err error
		for err == nil {
			seq++
			err = lease.Commit(ctx, step(seq, core.Running))
		}
		fmt.Println(err)
		fmt.Println(lease.Release(ctx))
		must(0, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &limit))
		must(0, must(store.Claim(ctx, "", "r")).Commit(ctx, step(seq, core.Completed)))
		fmt.Println(seq)
	}
}

func TestFullDisk(t *testing.T) {
	db := freshFile(t)
	filler := must(launch(t, command(db, "fill")))
	for range 2 {
		if report := filler.line(); !strings.HasPrefix(report, fault.Store) || !strings.Contains(report, "disk") {
			t.Fatal(report)
		}
	}
	count := filler.line()
	ok(t, filler.Wait())
	stored := must(db.open(t).Journal(ctx, "", "r"))
	equal(t, fmt.Sprint(len(stored)), count)
	equal(t, stored, lines(1, len(stored)))
}
