package conflict_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"huddle/internal/conflict"
)

// numbered returns n lines in a format that takes the line's number.
func numbered(format string, n int) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, format, i+1)
	}
	return text.String()
}

func TestALongConflictIsQuotedWhereItsSidesDiffer(t *testing.T) {
	base := numbered("step(%d)\n", 30)
	for name, shared := range map[string]string{
		"indented":           numbered("\tstep(%d)\n", 30),
		"renamed":            numbered("\tstage(%d)\n", 30),
		"wrapped in a block": "if ok {\n" + numbered("\tstep(%d)\n", 30) + "}\n",
	} {
		with := func(argument string) string { return strings.Replace(shared, "(25)", argument, 1) }
		c := conflictOf(t, "f.go", base, with("(a)"), with("(b)"))
		before, _, _ := strings.Cut(shared, "(25)")
		number := strings.Count(before, "\n") + 1
		line := strings.Split(with("(b)"), "\n")[number-1]
		want := []conflict.Hunk{{Start: number, End: number, Lines: []string{line}, Base: []string{"step(25)"}}}
		if diff := cmp.Diff(want, c.Sides[1].Hunks); diff != "" || !c.Omitted.Lines {
			t.Errorf("%s: it omits %+v\n%s", name, c.Omitted, diff)
		}
	}
}

func TestWhatAQuotationOmitsCanBeHad(t *testing.T) {
	long := strings.Repeat("x", conflict.MaxLineBytes)
	with := func(value string) string { return numbered("keep(%d)\n"+long+" = "+value+"\n", 11) }
	e := conflict.NewEngine(&flat{files: map[string]string{"f.go": with("0")}})
	set(t, e, work("a", "f.go", with("1")), work("b", "f.go", with("2")))
	if got := e.Conflicts()[0].Omitted; got != (conflict.Omission{Hunks: 3, Lines: true}) {
		t.Errorf("it omits %+v", got)
	}
	c, found, err := e.Whole(t.Context(), "f.go", [2]string{"b", "a"})
	if err != nil || !found {
		t.Fatalf("found: %t, %v", found, err)
	}
	if hunks := c.Sides[1].Hunks; len(hunks) != 11 || hunks[10].Lines[0] != long+" = 2" || c.Omitted.Lines {
		t.Errorf("the whole conflict is %+v", c)
	}
	if _, found, _ := e.Whole(t.Context(), "other.go", [2]string{"a", "b"}); found {
		t.Error("another file has a conflict")
	}
}
