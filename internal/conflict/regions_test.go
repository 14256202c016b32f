package conflict_test

import (
	"strings"
	"testing"

	"huddle/internal/conflict"
)

// conflictOf returns the conflict between two changes of a file.
func conflictOf(t *testing.T, path, base, a, b string) conflict.Conflict {
	t.Helper()
	e := conflict.NewEngine(&flat{files: map[string]string{path: base}})
	set(t, e, work("a", path, a), work("b", path, b))
	found := e.Conflicts()
	if len(found) != 1 {
		t.Fatalf("found %d conflicts in %s, want 1", len(found), path)
	}
	return found[0]
}

func TestSeverityAndFunction(t *testing.T) {
	// Each side puts its own text in the place of the @ in the base.
	tests := []struct {
		name, path, base, was, a, b string
		want                        conflict.Severity
		function                    string
	}{
		{"a changelog", "CHANGES.md", "# New (so far\n@\nz\n", "", "  - a\n", "  - b\n", conflict.Separate, ""},
		{"a line of prose", "README", "@\n", "one two", "1 two", "one 2", conflict.Separate, ""},
		{"Go imports", "f.go", "import (\n@\t\"os\"\n)\n", "", "\t\"io\"\n", "\t\"fmt\"\n", conflict.Separate, ""},
		{"one import", "f.py", "from m import a@\n", "", ", b", ", c", conflict.Separate, ""},
		{"constants", "f.go", "const (\n@\tz = 1\n)\n", "", "\ta = 1\n", "\tb = 1\n", conflict.Separate, ""},
		{"a file's end", "f.py", "def f():\n  pass\n@", "", "def a(): 1\n", "def b(): 2\n", conflict.Separate, ""},
		{"an unended file", "f.py", "x = 1@", "", "\na = 1", "\nb = 1", conflict.Separate, ""},
		{"statements", "f.go", "func (s *S) F() {\n@\tz()\n}\n", "", "\ta()\n", "\tb()\n", conflict.Separate, "F"},
		{"a callback", "f.js", "it('x', () => {\n@})\n", "", "  a()\n", "  b()\n", conflict.Separate, ""},
		{"a signature", "f.py", "def f(x@):\n  pass\n", "", ", a", ", b", conflict.SameStatement, "f"},
		{
			"a long signature", "f.py", "class C:\n  def m(\n    x,\n@  ):\n    pass\n", "", "    a,\n", "    b,\n",
			conflict.SameStatement, "m",
		},
		{"a body", "f.py", "def f(\n  x,\n):\n  if x:\n    n = @\n", "0", "1", "2", conflict.Hard, "f"},
		{"C", "f.c", "static int *get(int x)\n{\n\tuse(@);\n}\n", "0", "1", "2", conflict.Hard, "get"},
		{"Java", "F.java", "class F {\n  public int get() {\n    n = @;\n", "0", "1", "2", conflict.Hard, "get"},
		{"an arrow", "f.ts", "export const get = (x) => {\n  n = @\n}\n", "0", "1", "2", conflict.Hard, "get"},
		{"Rust", "f.rs", "impl S {\n  pub(crate) fn get() {\n    n = @;\n", "0", "1", "2", conflict.Hard, "get"},
		{"after a function", "f.go", "func F() {\n}\n\nvar n = @\n", "0", "1", "2", conflict.Hard, ""},
		{"two new files", "f.md", "@", "", "a\n", "b\n", conflict.Hard, ""},
		{"binary files", "f.md", "\x00\n@", "", "a\n", "b\n", conflict.Hard, ""},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			with := func(text string) string { return strings.Replace(tt.base, "@", text, 1) }
			files := map[string]string{tt.path: with(tt.was)}
			if with(tt.was) == "" {
				files = nil
			}
			e := conflict.NewEngine(&flat{files: files})
			set(t, e, work("a", tt.path, with(tt.a)), work("b", tt.path, with(tt.b)))
			c := e.Conflicts()[0]
			var function string
			for _, h := range c.Sides[0].Hunks {
				function = h.Function
			}
			if c.Severity() != tt.want || function != tt.function {
				t.Errorf("got severity %d in %q, want %d in %q", c.Severity(), function, tt.want, tt.function)
			}
		})
	}
}

func TestHardRegionIsQuotedAmongManyEasyOnes(t *testing.T) {
	base := strings.ReplaceAll("a b c d e f g h i j ", " ", "\n@")
	with := func(added, last string) string { return strings.ReplaceAll(base, "@", added) + "-\n" + last }
	c := conflictOf(t, "f.txt", with("", "n = 0\n"), with("x\n", "n = 1\n"), with("y\n", "n = 2\n"))
	if worst := c.WorstHunks(0); c.Easy() || len(worst) != 1 || worst[0].Lines[0] != "n = 1" {
		t.Errorf("the worst hunks are %+v", worst)
	}
}

func TestWhoOnlyReformats(t *testing.T) {
	const base = "if x:\n  f('a')\n  g()\n"
	for text, want := range map[string]bool{
		"if x:\n    f(\"a\")\n    g()\n":      true,
		"if x:\n    f(\"a\")\n    g()\nh()\n": false,
		"if x:\n  f('a')\ng()\n":              false, // in Python, that changes the meaning
	} {
		c := conflictOf(t, "f.py", base, text, "if x:\n  f(b)\n  g()\n")
		if c.Sides[0].Reformats != want || c.Sides[1].Reformats {
			t.Errorf("%q: the sides reformat: %t and %t", text, c.Sides[0].Reformats, c.Sides[1].Reformats)
		}
	}
}
