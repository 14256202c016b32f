package markdown_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"

	"huddle/internal/playbook/markdown"
)

func TestFieldsAsPeopleTypeThem(t *testing.T) {
	for _, form := range []string{
		"last_actor: @", `last_actor: "@"`, "last_actor:@", "- last_actor: '@'   # who went last", "  * Last Actor : @",
		"**last_actor:** @", "- **Last-Actor**: `@`", "**last_actor: @**",
		"1. __last_actor__: **@**", "## LAST_ACTOR: @",
		"`last_actor`: “@”", "\ufefflast_actor: @\r\n", "last_actor: @ <!-- or: builder -->", "a\rlast_actor: @\rb",
		"```yaml\n# last_actor: old\nlast_actor: \"@\" # note\n```", "<!--\nlast_actor: x\n-->\n~~~\n" +
			"last_actor: y\n~~~\nlast_actor: @",
		"````md\n```\nlast_actor: x\n```\n````\nUse `<!--` to hide.\nlast_actor: @",
	} {
		d := markdown.Parse(strings.ReplaceAll(form, "@", "qa"))
		if len(d.Fields) != 1 || d.Fields[0].Key != "last_actor" || d.Fields[0].Value != "qa" || d.Flaws != nil {
			t.Errorf("%q: fields %+v, flaws %v", form, d.Fields, d.Flaws)
			continue
		}
		d.SetField(d.Fields[0], "builder")
		if d.String() != strings.ReplaceAll(form, "@", "builder") {
			t.Errorf("%q became %q", form, d)
		}
	}
}

func TestFlaws(t *testing.T) {
	for src, line := range map[string]int{"a\n```\nb": 2, "a\n\nb <!-- c\nd": 3, "\xff\xfea\x00": 1} {
		if flaws := markdown.Parse(src).Flaws; len(flaws) != 1 || flaws[0].Line != line {
			t.Errorf("%q: flaws %v, want one on line %d", src, flaws, line)
		}
	}
}

func TestTablesAsPeopleTypeThem(t *testing.T) {
	for _, src := range []string{
		"| From | To |\n|---|---|\n| a | b |\n| c | d |\n",
		"\ufeff|**to**|FROM|x|\r\n|:-:|--:|-|\r\n|b|a|\r\n| | | |\r\n| - | - | - |\r\n|d|c|1|",
		"From | To\n--- | ---\na | b\nc | d\n\nProse | after | it",
		"| A title |\n| From | To |\n|-|-|\n\n| a | b |\n\n<!-- | x | y | -->\n\n" +
			"| `c` | [d](d.md) | <!-- late -->\n\n| Other |\n|---|\n| z |",
		"```\n| From | To |\n|-|-|\n| x | y |\n```\nTitle\n  | From | To\n  | a | b\n  | c | d\n",
	} {
		var got []string
		for _, table := range markdown.Parse(src).Tables {
			for _, row := range table.Rows {
				if table.Column("from") >= 0 {
					got = append(got, row.Word(table.Column("from"))+row.Word(table.Column("to")))
				}
			}
		}
		if diff := cmp.Diff([]string{"ab", "cd"}, got); diff != "" {
			t.Errorf("%q:\n%s", src, diff)
		}
	}
}

func TestEdits(t *testing.T) {
	const head = "| A | B |\r\n|-|-|\r\n"
	add := func(d *markdown.Doc) { d.AddRow(d.Tables[0], markdown.Cell{Column: "b", Value: "x|y\nz"}) }
	set := func(column string) func(*markdown.Doc) { return func(d *markdown.Doc) { d.SetCell(3, column, "v") } }
	for _, c := range []struct {
		src, want string
		edit      func(*markdown.Doc)
	}{
		{head + "\r\nafter", head + "| — | x\\|y<br>z |\r\n\r\nafter", add},
		{head + "|1|2|", head + "|1|2|\r\n| — | x\\|y<br>z |", add},
		{head + "|1|2| <!-- a\nb -->\n", head + "|1|2| <!-- a\nb -->\n| — | x\\|y<br>z |\n", add},
		{head + "| 1 |  2   <!-- c --> |", head + "| 1 |  v   <!-- c --> |", set("B")},
		{head + "| 1 ||", head + "| 1 | v |", set("B")},
		{head + "| 1", head + "| 1 | v |", set("B")},
		{head + "|1|2|\n|3|4|", "| A | B | C |\r\n|-|-| --- |\r\n|1|2| v |\n|3|4|", set("C")},
		{"  * a: 1", "  * a: 1\n  * k: v", func(d *markdown.Doc) { d.AddField(d.Fields[0], "k", "v") }},
		{"a:\nb: \"\"", "a: v\nb: \"w\"", func(d *markdown.Doc) {
			d.SetField(d.Fields[0], "v")
			d.SetField(d.Fields[1], "w")
		}},
		{"a\r\nb", "a", func(d *markdown.Doc) { d.DeleteLine(2) }},
		{"a\r\n", "a\r\n\r\n## T\r\n\r\n| X |\r\n|---|\r\n", func(d *markdown.Doc) { d.AddTable("T", "X") }},
	} {
		d := markdown.Parse(c.src)
		c.edit(d)
		if d.String() != c.want {
			t.Errorf("%q became\n%q, want\n%q", c.src, d, c.want)
		}
	}
}

func pick(r *rand.Rand, options ...string) string { return options[r.IntN(len(options))] }

func hostileText(r *rand.Rand) string {
	var b strings.Builder
	for range r.IntN(8) {
		b.WriteString(
			pick(
				r,
				"|",
				"\n",
				"\r",
				`\`,
				"<!--",
				"-->",
				"```",
				"<br>",
				"&lt;",
				"&#10;",
				"&",
				" # ",
				`"`,
				"'",
				"**",
				"_",
				"é",
				"\t",
				"<",
				"---",
			),
		)
	}
	return pick(r, "x"+b.String(), b.String()+"x")
}

// A document is generated around two holes, so the bytes that must survive are known.
func TestEditsKeepEveryOtherByte(t *testing.T) {
	for seed := range uint64(2000) {
		r := rand.New(rand.NewPCG(seed, 0))
		eol := func() string { return pick(r, "\n", "\r\n") }
		noise := func() (s string) {
			for range r.IntN(4) {
				s += pick(
					r,
					"",
					"Some \xe9 prose  ",
					"# Title",
					"<!-- key: no\n| Who | What |\n-->",
					"```\nkey: no\n```",
					"other: 1",
				) + eol()
			}
			return s
		}
		quote := pick(r, "", `"`, "`")
		parts := []string{
			pick(r, "", "\ufeff") + noise() + pick(r, "key: ", "- **Key:**  ", "* KEY : ") + quote,
			quote + pick(
				r,
				"",
				"  # why",
				" <!-- why -->",
			) + eol() + noise() + eol() + "| Extra | What | Who |" + eol() + "|--|--|--|" + eol() + "| é |" + pick(
				r,
				"",
				"  ",
			),
			pick(r, "", " ") + "| kept |" + eol(),
			eol() + noise() + "The end",
		}
		d := markdown.Parse(parts[0] + "old" + parts[1] + "old" + parts[2] + parts[3])
		field := func() markdown.Field {
			return d.Fields[slices.IndexFunc(d.Fields, func(f markdown.Field) bool { return f.Key == "key" })]
		}
		values := []string{hostileText(r), hostileText(r), hostileText(r)}
		d.SetField(field(), values[0])
		d.SetCell(d.Tables[0].Rows[0].Line, "What", values[1])
		d.AddRow(d.Tables[0], markdown.Cell{Column: "Who", Value: values[2]})

		if len(d.Tables) != 1 || len(d.Tables[0].Rows) != 2 {
			t.Fatalf("seed %d: the table broke:\n%s", seed, d)
		}
		rows := d.Tables[0].Rows
		for i, got := range []string{field().Value, rows[0].Text(1), rows[1].Text(2)} {
			if got != strings.TrimSpace(values[i]) {
				t.Fatalf("seed %d: wrote %q, read %q in\n%s", seed, values[i], got, d)
			}
		}
		rest, ok := strings.CutPrefix(d.String(), parts[0])
		for _, part := range parts[1:3] {
			hole, after, found := strings.Cut(rest, part)
			ok = ok && found && !strings.ContainsAny(hole, "\r\n")
			rest = after
		}
		_, rest, _ = strings.Cut(rest, "\n")
		if !ok || rest != parts[3] {
			t.Fatalf("seed %d: other bytes changed:\n%q\nwere\n%q", seed, d, parts)
		}
	}
}

// FuzzEdit checks that nothing panics, that an added row reads back and changes
// no other, and that a field or cell is set without touching another line.
func FuzzEdit(f *testing.F) {
	f.Add("- a: \"b\" # c\r\n\r\n| A | B |\n|-|-|\n| 1 | 2 |\n", "x|y\nz")
	f.Add("\ufeffA | B\n-|-\n1 | 2 <!-- c\n-->\n```yaml\nk: v\n```", "<!-- `")
	f.Add("**k:**\n|a\n|", `\`)
	f.Fuzz(func(t *testing.T, src, value string) {
		d := markdown.Parse(src)
		value = strings.TrimSpace(value)
		if d.String() != src {
			t.Fatal("reading changed the file")
		}
		if d.Flaws != nil || !utf8.ValidString(value) || markdown.Key(value) == "" {
			return
		}
		if len(d.Fields) > 0 {
			edited := markdown.Parse(src)
			edited.SetField(d.Fields[0], value)
			sameOtherLines(t, src, edited.String(), d.Fields[0].Line)
		}
		if len(d.Tables) == 0 {
			return
		}
		table := d.Tables[0]
		if !table.HasSeparator || len(table.Columns) == 0 || table.Columns[0] == "" ||
			markdown.Key(table.Columns[0]) != table.Columns[0] {
			return
		}
		if len(table.Rows) > 0 {
			edited := markdown.Parse(src)
			edited.SetCell(table.Rows[0].Line, table.Columns[0], value)
			sameOtherLines(t, src, edited.String(), table.Rows[0].Line)
		}
		d.AddRow(table, markdown.Cell{Column: table.Columns[0], Value: value})
		rows := d.Tables[0].Rows
		n := len(table.Rows)
		if len(rows) <= n || rows[n].Text(0) != value || fmt.Sprint(rows[:n]) != fmt.Sprint(table.Rows) {
			t.Fatalf("adding %q to\n%q\ngave\n%q", value, src, d)
		}
	})
}

func sameOtherLines(t *testing.T, before, after string, number int) {
	t.Helper()
	lines := func(s string) []string {
		return slices.Delete(
			strings.Split(strings.NewReplacer("\r\n", "\r\n", "\r", "\r\n").Replace(s), "\n"),
			number-1,
			number,
		)
	}
	if diff := cmp.Diff(lines(before), lines(after)); diff != "" {
		t.Fatalf("editing line %d changed others:\n%s", number, diff)
	}
}
