package sqlstore_test

import (
	"context"
	"crypto/rand"
	"database/sql"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/libpraxo/libpraxo/adapters/sqlstore"
	"github.com/libpraxo/libpraxo/adapters/sqlstore/postgres"
	"github.com/libpraxo/libpraxo/adapters/sqlstore/sqlite"
	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/journal"
	"github.com/libpraxo/libpraxo/core/wire"
	"github.com/libpraxo/libpraxo/internal/testenv"
)

var ctx = context.Background()

// database is the address of an empty database, made for one test.
type database string

var kinds = []struct {
	name  string
	fresh func(testing.TB) database
}{{"sqlite", freshFile}, {"postgres", freshSchema}}

func onBoth(t *testing.T, test func(*testing.T, database)) {
	for _, kind := range kinds {
		t.Run(kind.name, func(t *testing.T) { test(t, kind.fresh(t)) })
	}
}

func freshFile(t testing.TB) database {
	return database("sqlite:" + filepath.Join(t.TempDir(), "runs.db"))
}

func freshSchema(t testing.TB) database {
	server := database(testenv.Var(t, "PRAXO_TEST_POSTGRES"))
	t.Setenv("TMPDIR", t.TempDir()) // for the files that killed owners leave
	name := "test_" + strings.ToLower(rand.Text())
	admin := server.raw(t)
	must(admin.Exec("CREATE SCHEMA " + name))
	t.Cleanup(func() { must(admin.Exec("DROP SCHEMA " + name + " CASCADE")) })
	return server.edit(func(u *url.URL) {
		query := u.Query()
		query.Set("search_path", name)
		u.RawQuery = query.Encode()
	})
}

func (d database) edit(change func(*url.URL)) database {
	address := must(url.Parse(string(d)))
	change(address)
	return database(address.String())
}

func (d database) file() (string, bool) { return strings.CutPrefix(string(d), "sqlite:") }

func (d database) try(o sqlstore.Options) (core.Store, error) {
	if _, ok := d.file(); ok {
		return sqlite.Open(string(d), o)
	}
	return postgres.Open(string(d), o)
}

func (d database) open(t testing.TB) core.Store { return d.openWith(t, sqlstore.Options{}) }

func (d database) openWith(t testing.TB, o sqlstore.Options) core.Store {
	t.Helper()
	store, err := d.try(o)
	ok(t, err)
	t.Cleanup(func() { _ = store.Close() })
	return store
}

// raw connects as another program would.
func (d database) raw(t testing.TB) *sql.DB {
	driver, source := "pgx", string(d)
	if path, ok := d.file(); ok {
		driver, source = "sqlite", path+"?_pragma=busy_timeout(10000)&_pragma=synchronous(FULL)"
	}
	db := must(sql.Open(driver, source))
	t.Cleanup(func() { _ = db.Close() })
	return db
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func errOf[T any](_ T, err error) error { return err }

func ok(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func fails(t testing.TB, err error, code string) {
	t.Helper()
	if fault.Code(err) != code {
		t.Fatalf("got %v, want %s", err, code)
	}
}

func equal[T any](t testing.TB, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("got %+v, want %+v", got, want)
	}
}

// eventually waits for far less than the default lease, so a lapse cannot pass for what is awaited.
func eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(10 * time.Second); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting until " + what)
		}
	}
}

func lines(from, to int) (all []journal.Line) {
	for seq := from; seq <= to; seq++ {
		all = append(all, journal.Line{Seq: seq, Record: fmt.Sprintf(`{"n":%d}`, seq), Hash: fmt.Sprintf("%064x", seq)})
	}
	return all
}

func step(seq int, status core.Status) core.Batch {
	return core.Batch{Lines: lines(seq, seq), Status: status}
}

// start begins a run in a session of the same name.
func start(store core.Store, id string) (core.Lease, error) {
	return store.Begin(ctx, wire.SessionRef{ID: id}, id, 0, step(1, core.Running))
}

func fileNames(folder string) (names []string) {
	for _, entry := range must(os.ReadDir(folder)) {
		names = append(names, entry.Name())
	}
	return names
}
