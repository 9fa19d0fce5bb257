package cel_test

import (
	"fmt"
	"math/big"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/libpraxo/libpraxo/adapters/rules"
	"github.com/libpraxo/libpraxo/adapters/rules/cel"
	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/core/paths"
	"github.com/libpraxo/libpraxo/core/wire"
	"github.com/libpraxo/libpraxo/internal/testenv"
)

// askWhen makes a policy that asks if the condition holds, allows if not, and denies if it cannot tell.
func askWhen(when string, grants ...paths.Grant) (core.Tracker, error) {
	return rules.New(rules.Config{Compile: cel.Compile, Grants: grants, Rules: []rules.Rule{
		{Effect: core.Allow}, {Name: "probe", Effect: core.Ask, When: when},
	}})
}

func call(args string) *core.Action {
	return &core.Action{
		Type: core.ActionInvoke, Name: "refund", Arguments: wire.JSON(args), Attributes: `{"role":"clerk","cap":99.5}`,
		Session: wire.SessionRef{ID: "s", TenantID: "acme", WorkspaceID: "w"},
	}
}

func decide(t testing.TB, when, args string, grants ...paths.Grant) core.Decision {
	t.Helper()
	policy, err := askWhen(when, grants...)
	if err != nil {
		t.Fatalf("%s: %v", when, err)
	}
	decision, err := policy.Check(t.Context(), call(args))
	if err != nil {
		t.Fatalf("%s: %v", when, err)
	}
	return decision
}

func wideObject(n int) string {
	members := make([]string, n)
	for i := range members {
		members[i] = fmt.Sprintf(`"k%d":%d`, i, i)
	}
	return "{" + strings.Join(members, ",") + "}"
}

func TestConditionsThatHold(t *testing.T) {
	args := `{"amount":150,"price":19.99,"whole":1.50e2,"big":9007199254740993,"huge":123456789012345678901234567890,
		"min":-9223372036854775808,"zero":-0.0,"i":1.0,"text":"12.50","none":null,"yes":true,"twice":1,"twice":2,
		"list":[1,2.5,3.0],"order":{"lines":[{"n":2,"each":0.1},{"n":1,"each":0.2}]},"to":"Ann@Example.com","caf\u00e9":"\u00e9",
		"wide":` + wideObject(40) + `}`
	for when := range strings.Lines(`args.amount / 100 > 1
		args.amount / 100 == 1.5
		args.amount * 1.2 == 180
		args.amount == 150.0 && args.whole == 150 && args.amount == 150u && args.whole == args.amount
		args.price > 19 && args.price < 20 && 19 < args.price && args.price >= 19.99 && args.price <= 19.990
		args.price * 100 == 1999 && args.price != 19.98
		0.1 + 0.2 == 0.3 && .5 == 5e-1 && -1.5 < -1 && - 1.5 == 0 - 1.5 && 2-1.5 == 0.5
		'é日本' != '' && 0.10000000000000000001 > 0.1
		args.big > 9007199254740992 && args.big != 9007199254740992.0 && args.big == 9007199254740993.0
		args.huge - 1 == 123456789012345678901234567889.0 && args.huge > 1e29 && args.huge % 10 == 0
		-args.min == 9223372036854775808u && args.min - 1 < args.min && args.min / -1 > 0 && args.min % -1 == 0
		9223372036854775807 + 1 - 1 == 9223372036854775807 && args.big * args.big / args.big == args.big
		100 / 3 * 3 == 100 && 1 / 3 + 1 / 6 == 0.5 && 1 / 3 == 2 / 6 && 1 / -3 < -0.333333333333333333333333333333333333333333
		1 / 1024 == 0.0009765625 && 7 / 2 == 3.5 && 7.5 % 2 == 1.5 && -7 % 2 == -1 && args.price % 0.01 == 0
		args.zero == 0 && -args.price == -19.99
		args.amount in [150.0, 2] && args.price in [1, 19.99] && 3 in args.list && 2.50 in args.list && !(2 in args.list)
		args.list == [1.0, 2.5, 3] && [1, 2.5, 3u] == args.list && args.list != [1, 2.5]
		args.list[args.i] == 2.5 && args.list[4 / 2] == 3 && args.list[0.0] == 1 && {1: 'a'}[args.i] == 'a'
		size(args.list) == 3.0 && size(args.list) / 2 == 1.5 && size(args.to) > 1.5 && size(args.wide) == 40
		int(args.price) == 19 && int(-7 / 2) == -3 && int(10 / 3) == 3 && int('7') == 7 && uint(2.5) == 2
		double(args.amount) / 100.0 == 1.5 && double(args.text) == 12.5 && number(args.text) * 2 == 25
		string(args.price) == '19.99' && string(args.whole) == '150' && string(1 / 4) == '0.25' && string(true) == 'true'
		type(args.amount) == int && type(args.price) == double && type(args.order) == map && type(args.list) == list
		args.order.lines.map(l, l.n * l.each) == [0.2, 0.2] && args.order.lines.exists_one(l, l.each > 0.1)
		args.order.lines[0] == {'n': 2, 'each': 0.1} && {'n': 1, 'each': 0.2} in args.order.lines && args.order != args.wide
		args.wide.k39 == 39 && args.wide.k0 == 0 && args.wide.all(k, k == 'k' + string(args.wide[k])) && !has(args.wide.k40)
		args.none == null && args.yes && args.twice == 2 && args['café'] == 'é'
		has(args.amount) && !has(args.other) && 'price' in args && args.?other.orValue(0.5) == 0.5 && args.?price.orValue(0) > 1
		tool == 'refund' && session.tenantId == 'acme' && session.id == 's' && session['workspaceId'] == 'w' && size(session) == 3
		attributes.role in ['clerk', 'boss'] && args.amount > attributes.cap
		args.to.lowerAscii().endsWith('@example.com') && args.to.matches('^[A-Z]') && !matches(args.to, '^x') && 'a' < 'b'
		args.to.split('@')[0] == 'Ann' && args.to.substring(args.i, 3) == 'nn' && args.to.replace('n', '').indexOf('@') == 1
		['a', 'b'].join('-') == 'a-b' && ['a', 'b'].join() == 'ab' && [1] + [2.0] == [1, 2]
		timestamp('2026-01-02T00:00:00Z') - duration('24h') < timestamp('2026-01-02T00:00:00Z')`) {
		when = strings.TrimSpace(when)
		if got := decide(t, when, args); got.Effect != core.Ask {
			t.Errorf("%s: %+v", when, got)
		}
		if got := decide(t, "!("+when+")", args); got.Effect != core.Allow {
			t.Errorf("not %s: %+v", when, got)
		}
	}
}

func TestArithmeticAgreesWithRationals(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	operand := func() (string, *big.Rat) {
		text := fmt.Sprintf("%de%d", (random.Int64()>>random.IntN(63)|1)<<random.IntN(2), random.IntN(3)*(random.IntN(13)-8))
		value, _ := new(big.Rat).SetString(text)
		return text, value
	}
	operations := map[byte]func(z, x, y *big.Rat) *big.Rat{'+': (*big.Rat).Add, '-': (*big.Rat).Sub, '*': (*big.Rat).Mul, '/': (*big.Rat).Quo}
	for _, ops := range []string{"+-", "-*", "*/", "/+", "/-", "/*", "//", "-/"} {
		result := fmt.Sprintf("((args.a %c args.b) %c args.c)", ops[0], ops[1])
		policy, err := askWhen(fmt.Sprintf("%[1]s == args.top / args.bottom && %[1]s * args.bottom == args.top && (%[1]s < args.a) == args.less", result))
		if err != nil {
			t.Fatal(err)
		}
		for range 300 {
			a, x := operand()
			b, y := operand()
			c, z := operand()
			want := operations[ops[0]](new(big.Rat), x, y)
			operations[ops[1]](want, want, z)
			args := fmt.Sprintf(`{"a":%s,"b":%s,"c":%s,"top":%s,"bottom":%s,"less":%t}`, a, b, c, want.Num(), want.Denom(), want.Cmp(x) < 0)
			if got, _ := policy.Check(t.Context(), call(args)); got.Effect != core.Ask {
				t.Fatalf("%s with %s: %+v", result, args, got)
			}
		}
	}
}

func TestWhatCannotBeEvaluatedDenies(t *testing.T) {
	numbers := "[" + strings.Repeat("1,", 4000) + "1]"
	long := jsontext.Quote(strings.Repeat("a", 1<<20))
	doubled := "[1]" + strings.Repeat(".map(a, [a, a])", 50)
	for _, c := range []struct{ when, args, reason string }{
		{`args.amount > 100`, `{}`, "no such key: amount"},
		{`args.amount > 100`, `{"amount":"150"}`, "string > int"},
		{`args.amount > 100`, `{"amount":null}`, "null_type > int"},
		{`args.amount`, `{"amount":1}`, "not true or false"},
		{`1 / args.n > 1`, `{"n":0.0}`, "division by zero"},
		{`1.5 % args.n > 1`, `{"n":0}`, "division by zero"},
		{`args.n > 1`, `{"n":1e1000000000}`, "exponent"},
		{`args.n > 1`, `{"n":` + strings.Repeat("9", 5000) + `}`, "digits"},
		{`1 in args.n`, `{"n":[1e999]}`, "exponent"},
		{`args.n * args.n * args.n * args.n * args.n * args.n > 1`, `{"n":1e400}`, "2000 digits"},
		{`number(args.n) > 1`, `{"n":"NaN"}`, "not a number"},
		{`args.l[1 / 2] == 1`, `{"l":[1]}`, ""},
		{`string(1 / 3) == ''`, `{}`, "no exact form"},
		{`args.n.matches('a')`, `{"n":1}`, "needs a string"},
		{`granted(args.n, 'read')`, `{"n":1}`, "two strings"},
		{`args.l.all(a, args.l.all(b, args.l.all(c, true)))`, `{"l":` + numbers + `}`, "cost limit"},
		{`args.l.all(a, args.l == args.l)`, `{"l":` + numbers + `}`, "cost limit"},
		{`size(args.l.map(a, args.s + args.s)) > 0`, `{"l":` + numbers + `,"s":` + long + `}`, "cost limit"},
		{`args.l.all(a, args.s.lowerAscii() != '')`, `{"l":` + numbers + `,"s":` + long + `}`, "cost limit"},
		{`args.s.replace('a', args.s) == ''`, `{"s":` + long + `}`, "cost limit"},
		{`args.s.matches('(a{1,30}){1,30}b')`, `{"s":` + long + `}`, "cost limit"},
		{`size(args.l) > 0`, `{"l":[` + strings.Repeat("1,", rules.DefaultCostLimit) + `1]}`, "cost limit"},
		{doubled + " == " + doubled, `{}`, "cost limit"},
	} {
		got := decide(t, c.when, c.args)
		if got.Effect != core.Deny || got.Rule != "probe" || !strings.Contains(got.Reason, c.reason) {
			t.Errorf("%.60s: %+v", c.when, got)
		}
	}
}

func TestLargeArgumentsFitTheDefaultCost(t *testing.T) {
	args := `{"max":2,"l":[` + strings.Repeat("1,", 30_000) + `1],"s":"` + strings.Repeat("a", 4<<20) + `"}`
	when := `size(args.l.filter(n, n < args.max)) > 30000 && !args.s.contains('b') && !args.s.matches('drop table')`
	if got := decide(t, when, args); got.Effect != core.Ask {
		t.Errorf("%+v", got)
	}
}

func TestBadConditionsPointAtTheMistake(t *testing.T) {
	for when, want := range map[string]string{
		`args.amount >`:              "1:14",
		`arg.amount > 1`:             "'arg'",
		`tool > 1`:                   "no matching overload",
		`size(args)`:                 "not true or false",
		`session.tenant == 'a'`:      "tenantId",
		`tool.matches('(')`:          "missing closing )",
		`tool.matches(args.p)`:       "string literal",
		`granted(args.p, 'execute')`: "not read, write or readwrite",
		`1.5 in {1.5: true}`:         "map's key",
		`duration('soon') > args.d`:  "duration",
		strings.Repeat("(", 100_000): "recursion",
	} {
		_, err := askWhen(when)
		if fault.Code(err) != fault.InvalidOptions || !strings.Contains(err.Error(), `rules[1] ("probe")`) || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40s: %.300v", when, err)
		}
	}
}

func TestGranted(t *testing.T) {
	dir := t.TempDir()
	root := filepath.Join(dir, "root")
	if err := os.MkdirAll(filepath.Join(root, "a", "b"), 0o700); err != nil {
		t.Fatal(err)
	}
	for link, target := range map[string]string{"out": dir, "deep": "a/b", "loop": "loop"} {
		if err := os.Symlink(target, filepath.Join(root, link)); err != nil {
			t.Fatal(err)
		}
	}
	t.Chdir(root)
	grant := paths.Grant{Root: root, Access: paths.Read}
	for path, want := range map[string]core.Effect{
		root + "/new/file": core.Ask, root + "/deep/../x": core.Ask,
		root + "/out/x": core.Allow, root + "/out/../x": core.Allow, root + "-evil": core.Allow,
		root + "/deep/../../x": core.Allow, // inside for the system, outside for a tool that folds first
		"a":                    core.Allow, "~/a": core.Allow, "": core.Allow,
		root + "/loop": core.Deny, root + "/a\x00": core.Deny,
	} {
		if got := decide(t, `granted(args.path, "read")`, `{"path":`+jsontext.Quote(path)+`}`, grant); got.Effect != want {
			t.Errorf("%q: %+v, want %s", path, got, want)
		}
	}
	if got := decide(t, `granted(args.path, "write")`, `{"path":`+jsontext.Quote(root)+`}`, grant); got.Effect != core.Allow {
		t.Errorf("write under a read grant: %+v", got)
	}
	for when, want := range map[string]bool{`args.a > 1`: true, `args.l.all(p, granted(p, 'read'))`: false} {
		if policy, err := askWhen(when); err != nil || policy.(core.Instant).Instant() != want {
			t.Errorf("%s: instant is not %t (%v)", when, want, err)
		}
	}
}

func TestChecksAtOnceSeeTheirOwnArguments(t *testing.T) {
	policy, err := askWhen(`has(args.n) && args.n * 0.5 > 1.25`)
	if err != nil {
		t.Fatal(err)
	}
	var group sync.WaitGroup
	for args, want := range map[string]core.Effect{`{"n":3}`: core.Ask, `{"n":2.5}`: core.Allow, `{}`: core.Allow, wideObject(20): core.Allow} {
		group.Go(func() {
			for range 500 {
				if got, _ := policy.Check(t.Context(), call(args)); got.Effect != want {
					t.Errorf("%s: %+v", args, got)
					return
				}
			}
		})
	}
	group.Wait()
}

func TestThePatternsOfPoliciesThatAreGoneKeepLittleMemory(t *testing.T) {
	for _, pattern := range []string{`^\pL{1,400}$`, strings.Repeat(`.{1000}`, 20), strings.Repeat(`\pL`, 200)} {
		before := testenv.LiveBytes()
		for tenant := range 80 {
			if _, err := askWhen(fmt.Sprintf(`args.to.matches(r"%s") && args.tenant == %d`, pattern, tenant)); err != nil {
				t.Fatal(err)
			}
		}
		if kept := testenv.LiveBytes() - before; kept > 40<<20 {
			t.Errorf("%.20s keeps %d MiB", pattern, kept>>20)
		}
	}
}

func FuzzCondition(f *testing.F) {
	f.Add(`args.a / 3 > 1.5`, `{"a":1e3}`)
	f.Add(`args.l.exists(x, x in [1, -2.5e-3, {'a': null}]) || args.s.replace('a', 'b').matches('b+')`, `{"l":[{"a":0}],"s":"a"}`)
	f.Fuzz(func(t *testing.T, when, args string) {
		policy, err := askWhen(when)
		if fault.Code(err) == fault.Internal {
			t.Fatal(err)
		}
		if err != nil || jsontext.Check(args) != nil {
			return
		}
		if got, err := policy.Check(t.Context(), call(args)); err != nil || got.Rule == "" || strings.Contains(got.Reason, "runtime error") {
			t.Fatal(got, err)
		}
	})
}

func BenchmarkCheck(b *testing.B) {
	for name, when := range map[string]string{
		"compare": `args.amount > 100`, "decimal": `args.price > 100`, "divide": `args.amount / 100 > 1`,
		"member": `args.currency in ['EUR', 'USD'] && session.tenantId == 'acme'`,
	} {
		policy, err := askWhen(when)
		if err != nil {
			b.Fatal(err)
		}
		action := call(`{"order":"A-1001","amount":150,"price":19.99,"currency":"EUR"}`)
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				_, _ = policy.Check(b.Context(), action)
			}
		})
	}
}
