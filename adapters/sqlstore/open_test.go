package sqlstore_test

import (
	"bytes"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/libpraxo/libpraxo/adapters/sqlstore"
	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/wire"
)

func refusedUntouched(t *testing.T, db database) {
	t.Helper()
	path, isFile := db.file()
	before, _ := os.ReadFile(path)
	fails(t, errOf(db.try(sqlstore.Options{})), fault.StoreFormat)
	if isFile {
		equal(t, bytes.Equal(must(os.ReadFile(path)), before), true)
		equal(t, fileNames(filepath.Dir(path)), []string{"runs.db"})
	}
}

func TestNewerFormatIsRefused(t *testing.T) {
	onBoth(t, func(t *testing.T, db database) {
		ok(t, db.open(t).Close())
		raw := db.raw(t)
		must(raw.Exec("UPDATE praxo_format SET version = 3"))
		ok(t, raw.Close())
		refusedUntouched(t, db)
	})
}

func TestForeignFileIsRefused(t *testing.T) {
	for _, statement := range []string{"CREATE TABLE orders (n INT)", "PRAGMA application_id = 7", "PRAGMA journal_mode = WAL; CREATE TABLE orders (n INT)"} {
		db := freshFile(t)
		raw := db.raw(t)
		must(raw.Exec(statement))
		ok(t, raw.Close())
		refusedUntouched(t, db)
	}
	for _, content := range []string{"x", strings.Repeat("notes\n", 1000)} {
		db := freshFile(t)
		path, _ := db.file()
		ok(t, os.WriteFile(path, []byte(content), 0o600))
		refusedUntouched(t, db)
	}
}

func TestSchemaIsSharedButNotItsTables(t *testing.T) {
	db := freshSchema(t)
	raw := db.raw(t)
	must(raw.Exec("CREATE TABLE orders (n INT); CREATE TABLE praxo_runs (n INT)"))
	refusedUntouched(t, db)
	must(raw.Exec("DROP TABLE praxo_runs"))
	must(start(db.open(t), "r"))
}

func TestMustExist(t *testing.T) {
	onBoth(t, func(t *testing.T, db database) {
		fails(t, errOf(db.try(sqlstore.Options{MustExist: true})), fault.Store)
		if path, ok := db.file(); ok {
			equal(t, fileNames(filepath.Dir(path)), nil)
		}
		must(start(db.open(t), "r"))
		must(db.openWith(t, sqlstore.Options{MustExist: true}).Run(ctx, "", "r"))
	})
}

func TestBadAddressesAndOptions(t *testing.T) {
	folder := t.TempDir()
	for address, code := range map[database]string{
		database("sqlite:" + folder + "/a?mode=memory"): fault.InvalidOptions, database("sqlite:" + folder + "/a?mode=ro&cache=shared"): fault.InvalidOptions,
		database("sqlite:" + folder + "/a?mode=ro"): fault.Store, database("sqlite:" + folder + "/a?mode=rw"): fault.Store,
		"sqlite://runs.db?mode=rw": fault.InvalidOptions, "sqlite:///./runs.db?mode=rw": fault.InvalidOptions, database("sqlite://" + folder + "/a?mode=rw"): fault.Store,
		"sqlite:": fault.InvalidOptions, "sqlite::memory:": fault.InvalidOptions, "mysql://127.0.0.1/x": fault.InvalidOptions,
		database("sqlite:" + folder): fault.Store, database("sqlite:" + folder + "/no/x"): fault.Store, database("sqlite:" + folder + "/a\x00b"): fault.Store,
	} {
		fails(t, errOf(address.try(sqlstore.Options{})), code)
	}
	for _, o := range []sqlstore.Options{{LeaseMs: -1}, {LeaseMs: 99}, {LeaseMs: sqlstore.MaxLeaseMs + 1}, {TimeoutMs: -1}} {
		fails(t, errOf(database("sqlite:"+folder+"/x").try(o)), fault.InvalidOptions)
	}
	equal(t, fileNames(folder), nil)
}

func TestAnyPathIsAPrivateFile(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has neither these names nor these permissions")
	}
	for _, name := range []string{"a?b", "a#b", "100%41", " a b ", "file:x", "é'\"", "was empty"} {
		t.Chdir(t.TempDir())
		if name == "was empty" {
			ok(t, os.WriteFile(name, nil, 0o644))
		}
		store := database("sqlite:" + name).open(t)
		must(start(store, "r"))
		equal(t, len(fileNames(".")), 4) // with -wal, -shm and the owner's lock file
		for _, file := range fileNames(".") {
			equal(t, must(os.Stat(file)).Mode(), 0o600)
		}
		ok(t, store.Close())
		equal(t, fileNames("."), []string{name})
	}
}

func TestOldMarksAreSwept(t *testing.T) {
	db := freshFile(t)
	path, _ := db.file()
	old := time.Now().Add(-2 * time.Hour)
	for suffix, changed := range map[string]time.Time{"1": old, "2": time.Now(), "notes": old} {
		ok(t, os.WriteFile(path+"-owner-"+suffix, nil, 0o600))
		ok(t, os.Chtimes(path+"-owner-"+suffix, changed, changed))
	}
	ok(t, db.open(t).Close())
	equal(t, fileNames(filepath.Dir(path)), []string{"runs.db", "runs.db-owner-2", "runs.db-owner-notes"})
}

func TestDeletedContentLeavesTheFiles(t *testing.T) {
	db := freshFile(t)
	store := db.open(t)
	path, _ := db.file()
	copies := func(text string) int {
		log, _ := os.ReadFile(path + "-wal")
		return bytes.Count(append(must(os.ReadFile(path)), log...), []byte(text))
	}
	db.open(t) // another user, so that closing does not empty the log by itself
	must(store.Begin(ctx, wire.SessionRef{ID: "brief"}, "brief", 0, core.Batch{Status: core.Paused, Pending: "brief", Messages: []wire.JSON{"brief"}}))
	ok(t, store.DeleteSession(ctx, "", "brief"))
	equal(t, copies("brief"), 0)

	// Kept and deleted rows of many sizes share pages, which split and merge.
	for i := range 120 {
		id := []string{"kept", "secret"}[i%2]
		text := strings.Repeat(id+"-text ", 1+i*i%700)
		batch := core.Batch{Lines: lines(1, 1), Status: core.Completed, Messages: []wire.JSON{wire.JSON(text)}, Memory: &wire.MemoryRecord{Content: text}}
		batch.Lines[0].Record = text + id + "-journal"
		must(store.Begin(ctx, wire.SessionRef{ID: id}, id+strings.Repeat("+", i), i/2, batch))
	}
	before := copies("secret")
	ok(t, store.DeleteSession(ctx, "", "secret"))
	if strays := copies("secret"); strays*50 > before {
		t.Fatalf("%d of %d copies are left", strays, before)
	}
	ok(t, store.Close())
	equal(t, copies("secret"), 0)
	equal(t, len(must(db.open(t).Search(ctx, "", "kept", "kept-text", 0))), 60)
}

func TestNoErrorShowsThePassword(t *testing.T) {
	// The only server that these addresses can reach is this one, which hangs up.
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	defer func() { _ = listener.Close() }()
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			_ = conn.Close()
		}
	}()
	for _, pattern := range []string{
		"u:hunter2@HOST/db", "u@HOST/db?password=hunter2", "u:hunter2@HOST/db?sslmode=wrong", "u:hunter2%zz@HOST/db",
		"u:hunter2 x@HOST/db", "u:x@hunter2@HOST/db", "HOST/hunter2@HOST/db", "HOST?hunter2@HOST/db", "u@HOST/db?password=x&hunter2",
	} {
		_, err := database("postgres://" + strings.ReplaceAll(pattern, "HOST", listener.Addr().String())).try(sqlstore.Options{})
		if fault.Code(err) == "" || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: %v", pattern, err)
		}
	}
}

func TestEnvReplacesTheEnvironment(t *testing.T) {
	db := freshSchema(t)
	raw := db.raw(t)
	env := map[string]string{"PGAPPNAME": "a b&c+" + t.Name()}
	bare := db.edit(func(u *url.URL) { env["PGDATABASE"], u.Path = u.Path[1:], "/" })
	ok(t, raw.Ping())
	t.Setenv("PGOPTIONS", "-c no_such_setting=1")
	t.Setenv("PGDATABASE", "no_such_database")
	fails(t, errOf(db.try(sqlstore.Options{})), fault.Store)
	bare.openWith(t, sqlstore.Options{Env: env})
	db.openWith(t, sqlstore.Options{Env: map[string]string{"PGDATABASE": "the URL wins"}})
	var named bool
	ok(t, raw.QueryRow("SELECT count(*) > 0 FROM pg_stat_activity WHERE application_name = $1", env["PGAPPNAME"]).Scan(&named))
	equal(t, named, true)
}

func TestReadOnlyModeReadsALiveStoreAndWritesNothing(t *testing.T) {
	db := freshFile(t)
	lease := must(start((db + "?mode=rwc").open(t), "r"))
	reader := (db + "?mode=ro").open(t)
	ok(t, lease.Commit(ctx, step(2, core.Paused)))
	fails(t, errOf(start(reader, "new")), fault.Store)
	fails(t, errOf(reader.Claim(ctx, "", "r")), fault.Store)
	fails(t, reader.DeleteRun(ctx, "", "r"), fault.Store)
	equal(t, must(reader.Journal(ctx, "", "r")), lines(1, 2))
	copied := freshFile(t)
	path, _ := copied.file()
	ok(t, reader.Backup(ctx, path))
	equal(t, must((copied+"?mode=ro").open(t).Journal(ctx, "", "r")), lines(1, 2))
}

func TestFormat1IsReadAsItIs(t *testing.T) {
	onBoth(t, func(t *testing.T, db database) {
		batch := core.Batch{Lines: lines(1, 1), Status: core.Running, Release: true}
		batch.Lines[0].Record = `{"v":1,"kind":"answer","name":"m","usage":{"inputTokens":5}}`
		first, raw := db.open(t), db.raw(t)
		must(first.Begin(ctx, nobody, "r", 0, batch))
		ok(t, first.Close())
		must(raw.Exec(`ALTER TABLE praxo_sessions DROP COLUMN seal; ALTER TABLE praxo_runs DROP COLUMN agent;
			DROP TABLE praxo_charges; DROP TABLE praxo_receipts; DROP TABLE praxo_files; UPDATE praxo_format SET version = 1`))
		if _, isFile := db.file(); !isFile {
			must(raw.Exec("DROP FUNCTION praxo_add, praxo_refuse"))
		}
		reader := &core.Archive{Store: db.open(t)}
		read := func(version int, sum wire.Amount) {
			equal(t, sums(reader, nobody, charge("b", "", "")), []wire.Amount{sum})
			equal(t, must(reader.Recoverable(ctx, ""))[0].RunID, "r")
			equal(t, must(reader.Usage(ctx, "", "model", time.Time{}))[0].Usage.InputTokens, 5)
			equal(t, must(reader.Tenants(ctx)), []string{""})
			var stored int
			ok(t, raw.QueryRow("SELECT version FROM praxo_format").Scan(&stored))
			equal(t, stored, version)
		}
		read(1, "0")
		ok(t, db.open(t).Charge(ctx, nobody, []core.Charge{charge("b", "3", "")}))
		read(2, "3")
	})
}
