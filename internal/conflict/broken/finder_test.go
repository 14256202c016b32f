package broken_test

import (
	"testing"

	"huddle/internal/conflict/broken"
)

var goBase = files{
	"store/store.go": `package store

type Store struct{ MaxSize int }

func Load(id int) *Store { return &Store{MaxSize: id} }

func (s *Store) Close() error { return nil }

func (s *Store) FlushAll(force bool) {}
`,
	"store/more.go":  "package store\n",
	"cache/cache.go": "package cache\n\nfunc Load() {}\n\ntype Cache struct{}\n\nfunc (Cache) Close() {}\n",
	"main.go":        "package main\n\nimport (\n\t\"app/cache\"\n\t\"app/store\"\n)\n",
}

func TestGo(t *testing.T) {
	const home = "store/store.go"
	const load = "func Load(id int) *Store { return &Store{MaxSize: id} }\n"
	use := func(code string) files { return goBase.with("main.go", "", "func f() { "+code+" }\n") }
	renamed := goBase.with(home, "Load", "Open")
	removed := goBase.with(home, load, "")
	edit := func(old, replacement string) files { return goBase.with(home, old, replacement) }
	rewritten := edit(load, "func LoadAll() {}\nfunc LoadSome() {}\n")
	for _, c := range []struct {
		what          string
		definer, user files
		want          string
	}{
		{"a rename", renamed, use("store.Load(1)"), "Load>Open main.go:7"},
		{"a removal", removed, use("store.Load(1)"), "Load> main.go:7"},
		{"a removal where others are added", rewritten, use("store.Load(1)"), "Load> main.go:7"},
		{"its own package", renamed, goBase.with("store/more.go", "", "var s = Load(1)"), "Load>Open store/more.go:2"},
		{"its own file", renamed, goBase.with(home, "", "var s = Load(1)"), "Load>Open store/store.go:10"},
		{"another package's namesake", renamed, use("cache.Load()"), ""},
		{"a method's name", renamed, use("value.Load()"), ""},
		{"a move", removed.with("store/more.go", "", load), use("store.Load(1)"), ""},
		{"a move that is half done", removed.with("store/more.go", "", "var s = Load(1)"), use("store.Load(1)"), ""},
		{"a moved file", goBase.moved(home, "store/new.go"), use("store.Load(1)"), ""},
		{"a rename in a moved file", renamed.moved(home, "store/new.go"), use("store.Load(1)"), "Load>Open main.go:7"},
		{"an alias", renamed.with(home, "", "var Load = Open\n"), use("store.Load(1)"), ""},
		{"a comment that is left", renamed.with(home, "", "// Load\n"), use("store.Load(1)"), "Load>Open main.go:7"},
		{"the same rename", renamed, renamed.with("main.go", "", "var s = store.Load(1)"), ""},
		{"a field", edit("MaxSize", "MaxBytes"), use("_ = store.Store{MaxSize: 1}"), "MaxSize>MaxBytes main.go:7"},
		{"a known receiver", edit("Close", "End"), use("var s store.Store; s.Close()"), "Close>End main.go:7"},
		{"a common method", edit("Close", "End"), use("open().Close()"), ""},
		{"a distinctive method", edit("FlushAll", "Sync"), use("open().FlushAll(true)"), "FlushAll>Sync main.go:7"},
		{"a further parameter", edit("id int", "id, n int"), use("store.Load(1)"), "Load(1>2) main.go:7"},
		{"one parameter fewer", edit("force bool", ""), use("open().FlushAll(true)"), "FlushAll(1>0) main.go:7"},
		{"an optional parameter", edit("id int", "id int, o ...Option"), use("store.Load(1)"), ""},
		{"a call that was wrong anyway", edit("id int", "id, n int"), use("store.Load()"), ""},
	} {
		check(t, c.what, goBase, c.definer, c.user, c.want)
	}
}

func TestOnlyNewUsesCount(t *testing.T) {
	base := goBase.with("main.go", "", "var a = store.Load(1)\n")
	renamed := base.with("store/store.go", "Load", "Open").with("main.go", "Load", "Open")
	check(t, "an edited use", base, renamed, base.with("main.go", "(1)", "(2)"), "")
	check(t, "a moved file", base, renamed, base.moved("main.go", "app.go"), "")
	check(t, "a second use", base, renamed, base.with("main.go", "", "var b = store.Load(1)\n"), "Load>Open main.go:8")
	unfinished := base.with("store/store.go", "Load", "Open")
	user := base.with("main.go", "", "var b = store.Load(2)\n")
	check(t, "a rename under way", base, unfinished, user, "Load>Open main.go:8")
}

func TestPython(t *testing.T) {
	const home = "src/shop/cart.py"
	const cart = "class Cart:\n    def __init__(self, owner): pass\ndef loads(text): return Cart(text)\n"
	base := files{
		home:                   cart,
		"src/shop/__init__.py": "from .cart import loads\n",
	}
	use := func(code string) files { return base.with("tests/test_a.py", "", code) }
	renamed := base.with(home, "loads", "parse").with("src/shop/__init__.py", "loads", "parse")
	const found = "loads>parse tests/test_a.py:1"
	check(t, "an import", base, renamed, use("from shop.cart import loads as f"), found)
	check(t, "an import from the package", base, renamed, use("import shop; shop.loads('')"), found)
	check(t, "a library's namesake", base, renamed, use("import json; json.loads('')"), "")
	check(t, "a name that is imported again", base, renamed.with(home, "", "from json import loads\n"),
		use("from shop.cart import loads"), "")
	check(t, "a name that is kept at run time", base,
		renamed.with(home, "", "def __getattr__(name):\n    if name == 'loads':\n        return parse\n"),
		use("from shop.cart import loads"), "")
	call := use("from shop.cart import Cart\nCart('ann')")
	check(t, "a constructor", base, base.with(home, "owner", "owner, size"), call, "Cart(1>2) tests/test_a.py:2")
	check(t, "a default", base, base.with(home, "owner", "owner, size=0"), call, "")
}

func TestJavaScriptAndTypeScript(t *testing.T) {
	base := files{
		"src/Panel.tsx": "export default function Panel(props) {\n  return <div>{props.title}</div>;\n}\n",
		"src/math.js":   "export function chunk(list) {}\n",
		"src/time.ts":   "export function wait(ms: number) {}\n",
	}
	use := func(code string) files { return base.with("src/app.ts", "", code) }
	renamed := base.with("src/Panel.tsx", "Panel", "Card")
	check(t, "a default export", base, renamed, use("import Panel from './Panel'"), "")
	check(t, "a default export and its file", base, renamed.moved("src/Panel.tsx", "src/Card.tsx"),
		use("import Panel from './Panel'"), "Panel>Card src/app.ts:1")
	removed := base.with("src/math.js", "export function chunk(list) {}", "export {}")
	check(t, "a use in TypeScript", base, removed, use("import { chunk } from './math'"), "chunk> src/app.ts:1")
	check(t, "a library's namesake", base, removed, use("import { chunk } from 'lodash'"), "")
	check(t, "arguments in JavaScript", base, base.with("src/math.js", "list", "list, size"),
		use("import { chunk } from './math'\nchunk([])"), "")
	check(t, "arguments in TypeScript", base, base.with("src/time.ts", "number", "number, why: string"),
		use("import { wait } from './time'\nwait(1)"), "wait(1>2) src/app.ts:2")
}

func TestAProjectIsImportedByTheNameInItsManifest(t *testing.T) {
	base := files{"Cargo.toml": "[package]\nname = \"my-shop\"\n", "src/cart.rs": "pub fn total() {}\n"}
	renamed := base.with("src/cart.rs", "total", "sum")
	check(t, "its crate", base, renamed, base.with("tests/a.rs", "", "use my_shop::total;"), "total>sum tests/a.rs:1")
	check(t, "another crate", base, renamed, base.with("tests/a.rs", "", "use other::total;"), "")

	base = goBase.with("go.mod", "", "\ufeffmodule app\n")
	renamed = base.with("store/store.go", "Load", "Open")
	use := base.with("main.go", "", "var s = store.Load(1)\n")
	check(t, "its module", base, renamed, use, "Load>Open main.go:7")
	check(t, "another module", base, renamed, use.with("main.go", "app/store", "example.com/store"), "")
}

func TestAReceiversTypeIsReadFromItsDeclaration(t *testing.T) {
	renamed := goBase.with("store/store.go", "Close", "End")
	for _, c := range [][2]string{
		{"var s store.Store; func f() { s.Close() }", "Close>End main.go:7"},
		{"type A struct{ s *store.Store }; func (a A) f() { a.s.Close() }", "Close>End main.go:7"},
		{"type A struct{ s *store.Store }; func (b B) f() { b.s.Close() }", ""},
		{"var s store.Store; func f(s cache.Cache) { s.Close() }", ""},
	} {
		check(t, c[0], goBase, renamed, goBase.with("main.go", "", c[0]), c[1])
	}

	base := files{"src/cart.ts": "export class Cart { add(n: number) {} }", "src/index.ts": "export * from './cart'"}
	renamed = base.with("src/cart.ts", "add", "put")
	const app = "import { Cart } from '.'; class App { constructor(private c: Cart) {} run() { this.c.add(1) } }"
	check(t, "a type that is exported again", base, renamed, base.with("src/app.ts", "", app), "add>put src/app.ts:1")
	for other, want := range map[string]string{"List": "add>put src/app.ts:1", "Cart": ""} {
		base := base.with("src/other.ts", "", "export class "+other+" { add(n: number) {} }")
		check(t, "beside "+other, base, base.with("src/cart.ts", "add", "put"), base.with("src/app.ts", "", app), want)
	}
}

func TestAReceiverIsKnownFromTheUsesThatWereUpdated(t *testing.T) {
	base := goBase.with("main.go", "", "func f() { app.db.Close(); file.Close() }\n")
	renamed := base.with("store/store.go", "Close", "End").with("main.go", "db.Close", "db.End")
	use := func(code string) files { return base.with("main.go", "", "func g() { "+code+" }\n") }
	check(t, "the same receiver", base, renamed, use("app.db.Close()"), "Close>End main.go:8")
	check(t, "another receiver", base, renamed, use("file.Close()"), "")
	check(t, "a receiver declared otherwise", base, renamed, use("var db cache.Cache; db.Close()"), "")
	check(t, "a receiver of two types", base, renamed.with("main.go", "file.", "app.db."), use("app.db.Close()"), "")
}

func TestAHelperInARubySpec(t *testing.T) {
	base := files{"a_spec.rb": "describe Cart do\n  def parse(text)\n    Cart.new(text, 1)\n  end\nend\n"}
	renamed := base.with("a_spec.rb", "parse", "cart_of")
	use := func(code string) files { return base.with("a_spec.rb", "\nend", "\n  it { "+code+" }\nend") }
	check(t, "the helper", base, renamed, use("parse('')"), "parse>cart_of a_spec.rb:5")
	check(t, "a library's namesake", base, renamed, use("JSON.parse('')"), "")
}

func TestADefinitionThatHasBecomeLocal(t *testing.T) {
	base := files{"a.js": "export let total;\nfunction run() {\n  start();\n}\n"}
	local := base.with("a.js", "export let total;\nfunction run() {", "function run() {\n  let total;")
	check(t, "a use beside it", base, local, base.with("a.js", "start()", "start(total)"), "")
	check(t, "an import", base, local, base.with("b.js", "", "import { total } from './a'"), "total> b.js:1")
}

func TestAnImportCanTakeTheDefinitionsPlace(t *testing.T) {
	base := files{"App.java": "class App {\nint maxOf(int a) { return a; }\n}\n"}
	imports := files{"App.java": "import static lib.Math.maxOf;\nclass App {}\n"}
	check(t, "in Java", base, imports, base.with("App.java", "\n}", "\nint n = maxOf(1);\n}"), "")
}

func TestADeletedFile(t *testing.T) {
	base := files{"a.js": "export function chunk() {}\n", "dist/all.js": "function chunk() {}\nchunk()\n"}
	deleted := files{"dist/all.js": base["dist/all.js"]}
	user := base.with("app.js", "", "import { chunk } from './lib'")
	check(t, "that is left in a build", base, deleted, user, "chunk> app.js:1")
	check(t, "that git stops at", base, deleted, user.with("a.js", "", "// edited\n"), "")
}

func TestAnOverrideThatIsRemovedLeavesItsName(t *testing.T) {
	const override = "@Override public int totalCost() { return 1; }"
	base := files{"Cart.java": "class Cart extends Base {\n" + override + "\n}\n"}
	user := base.with("App.java", "", "class App { int f(Cart c) { return c.totalCost(); } }")
	check(t, "with an annotation", base, base.with("Cart.java", override, ""), user, "")

	base = files{
		"cart.rb": "class Cart < Base\n  def total_cost; end\nend\n",
		"base.rb": "class Base\n  def total_cost; end\nend\n",
	}
	user = base.with("app.rb", "", "Cart.new.total_cost")
	check(t, "of a type in the repository", base, base.with("cart.rb", "def total_cost; end", ""), user, "")
}

func TestWhatCannotBeReadNeitherRaisesNorEndsABreak(t *testing.T) {
	const home = "store/store.go"
	h := &history{base: goBase, unavailable: "secret"}
	f := broken.NewFinder(h)
	user := goBase.with("main.go", "", "var s = store.Load(1)\n")
	removed := goBase.with(home, "func Load(id int) *Store { return &Store{MaxSize: id} }\n", "")
	if got := find(t, f, h.work("a", removed.with("store/new.go", "", "// secret")), h.work("b", user)); got != "" {
		t.Errorf("found %q, though the definition may have moved to a file that cannot be read", got)
	}
	for _, works := range [][2]files{
		{removed, user},
		{removed.with(home, "", "func unclosed() {"), user},
		{removed, user.with("main.go", "", "// secret")},
	} {
		if got := find(t, f, h.work("a", works[0]), h.work("b", works[1])); got != "Load> main.go:7" {
			t.Errorf("found %q in %q", got, works)
		}
	}
}

func TestAnOrdinaryEditReadsOnlyItsOwnFile(t *testing.T) {
	h := &history{base: goBase}
	f := broken.NewFinder(h)
	a := goBase.with("store/store.go", "Close", "End").with("cache/cache.go", "", "var x int\n")
	b := h.work("b", goBase.with("main.go", "", "var y int\n").with("new.go", "", "package main\n"))
	find(t, f, h.work("a", a), b)
	h.reads = 0
	find(t, f, h.work("a", a.with("cache/cache.go", "var x", "var z")), b)
	if h.reads != 1 || h.searches != 0 {
		t.Errorf("%d reads and %d searches; want 1 and 0", h.reads, h.searches)
	}
}
