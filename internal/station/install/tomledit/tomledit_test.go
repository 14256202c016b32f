package tomledit_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"huddle/internal/station/install/tomledit"
)

func parse(t *testing.T, text string) *tomledit.Doc {
	t.Helper()
	doc, err := tomledit.Parse([]byte(text), tomledit.Marks{Begin: "# <", End: "# >"})
	if err != nil {
		t.Fatalf("Parse(%q): %v", text, err)
	}
	return doc
}

func check(t *testing.T, doc *tomledit.Doc, want string, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(want, string(doc.Bytes())); diff != "" {
		t.Fatalf("text (-want +got):\n%s", diff)
	}
}

func TestAddAndDeleteTable(t *testing.T) {
	const block = "# <\n[s.h]\nk = 1\n# >"
	tests := []struct{ name, before, after string }{
		{"empty", "", block + "\n"},
		{"blank", "\n", "\n\n" + block + "\n"},
		{"no last line end", "a = 1", "a = 1\n\n" + block},
		{"CRLF", "a = 1\r\n", "a = 1\r\n\r\n" + strings.ReplaceAll(block, "\n", "\r\n") + "\r\n"},
		{"dotted keys", "s.o.k = 2\n", "s.o.k = 2\n\n" + block + "\n"},
		{"inline", "s = { o = { k = 2 } } # c\n", "s = { o = { k = 2 }, h = {k = 1} } # c\n"},
		{"empty inline", "'s' = { }\n", "'s' = {h = {k = 1} }\n"},
		{"inline over lines", "s = {\n  o = {}, # c\n}\n", "s = {\n  o = {}, h = {k = 1}, # c\n}\n"},
		{
			"a string that looks like ours",
			"a = '''\n" + block + "\n'''\n",
			"a = '''\n" + block + "\n'''\n\n" + block + "\n",
		},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			doc := parse(t, tt.before)
			check(t, doc, tt.after, doc.AddTable([]string{"s", "h"}), doc.Set([]string{"s", "h", "k"}, "1"))
			check(t, doc, tt.before, doc.Delete([]string{"s", "h"}), doc.Unmark())
		})
	}
}

func TestDeleteFindsEveryPart(t *testing.T) {
	tests := []struct{ before, after string }{
		{"a = 1\n\n[s.h]\nk = [\n 1,\n]\n\n[t]\nk = 2\n\n[s.\"h\".more]\nk = 3\n", "a = 1\n\n[t]\nk = 2\n"},
		{"[s]\nh.k = 1\nhh = 2\nh.l = 3", "[s]\nhh = 2"},
		{"s = {h = 1, o = 2}", "s = { o = 2}"},
	}
	for _, tt := range tests {
		doc := parse(t, tt.before)
		check(t, doc, tt.after, doc.Delete([]string{"s", "h"}))
	}
}

func TestSetKeepsCommentsAndIndentation(t *testing.T) {
	doc := parse(t, "[s]\n  k = 1 # c\n\n[t]\n")
	check(
		t,
		doc,
		"[s]\n  k = 2 # c\n  l.m = 3\n\n[t]\n",
		doc.Set([]string{"s", "k"}, "2"),
		doc.Set([]string{"s", "l", "m"}, "3"),
	)
}

func TestAnEditThatWouldBreakTheFileIsRefused(t *testing.T) {
	doc := parse(t, "s = 1\n")
	if doc.AddTable([]string{"s", "h"}) == nil {
		t.Error("AddTable put a table under a number")
	}
	check(t, doc, "s = 1\n")
}

func TestSetBlock(t *testing.T) {
	doc := parse(t, "a = 1\n\n# <\nold = 1\n# >\nb = 2\n")
	check(t, doc, "a = 1\n\n# <\nnew = 1\n# >\nb = 2\n", doc.SetBlock([]string{"new = 1"}))
	check(t, doc, "a = 1\nb = 2\n", doc.SetBlock(nil))
}

func TestStringsReadBack(t *testing.T) {
	want := []string{`C:\it's "é"`, "\t\n\x01\u2028<&>"}
	var got struct{ K []string }
	if err := parse(t, "K = "+string(tomledit.Strings(want))).Decode(&got); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(want, got.K); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
