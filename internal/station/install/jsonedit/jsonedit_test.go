package jsonedit_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"huddle/internal/station/install/jsonedit"
)

func parse(t *testing.T, text string, empties jsonedit.EmptyContainers) *jsonedit.Doc {
	t.Helper()
	doc, err := jsonedit.Parse([]byte(text), empties)
	if err != nil {
		t.Fatalf("Parse(%q): %v", text, err)
	}
	return doc
}

func TestAppendAndRemove(t *testing.T) {
	tests := []struct{ name, before, after string }{
		{"empty file", "", "{\n  \"l\": [\n    7\n  ]\n}\n"},
		{"only a comment", "// c", "// c\n{\n  \"l\": [\n    7\n  ]\n}\n"},
		{"empty object", "{ }", "{\n  \"l\": [\n    7\n  ]\n}"},
		{"tabs", "{\n\t\"a\": 1\n}\n", "{\n\t\"a\": 1,\n\t\"l\": [\n\t\t7\n\t]\n}\n"},
		{"CRLF", "{\r\n    \"l\": []\r\n}", "{\r\n    \"l\": [\r\n        7\r\n    ]\r\n}"},
		{"minified", `{"a":1}`, `{"a":1,"l":[7]}`},
		{"array on one line", "{\n  \"l\": [1, 2]\n}", "{\n  \"l\": [1, 2, 7]\n}"},
		{"trailing comma", "{\"l\": [\n 1,\n]}", "{\"l\": [\n 1,\n 7,\n]}"},
		{"comment on the last item", "{\"l\": [\n 1 // one\n]}", "{\"l\": [\n 1, // one\n 7\n]}"},
		{"comment ends a line of items", "{\"l\": [1 // one\n]}", "{\"l\": [1, // one\n7\n]}"},
		{"repeated key", `{"l":[1],"l":[2]}`, `{"l":[1],"l":[2,7]}`},
		{"last comment has no line end", `{"l":[]} // c`, `{"l":[7]} // c`},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			empties := jsonedit.EmptyContainers{}
			doc := parse(t, tt.before, empties)
			list, err := doc.Root().Ensure(jsonedit.Array, "l")
			if err != nil {
				t.Fatal(err)
			}
			list.Append(7)
			if diff := cmp.Diff(tt.after, string(doc.Bytes())); diff != "" {
				t.Fatalf("after Append (-want +got):\n%s", diff)
			}

			doc = parse(t, tt.after, empties)
			items := doc.Root().Get("l").Items(jsonedit.Array)
			items[len(items)-1].Remove()
			if diff := cmp.Diff(tt.before, string(doc.Bytes())); diff != "" {
				t.Errorf("after Remove (-want +got):\n%s", diff)
			}
		})
	}
}

func TestRemoveKeepsWhatWasAddedSince(t *testing.T) {
	tests := []struct{ before, after string }{
		{"{\n  \"x\": 1,\n  \"b\": 2\n}", "{\n  \"b\": 2\n}"},
		{"{\n  // why\n  \"x\": 1,\n  \"b\": 2\n}", "{\n  // why\n  \"b\": 2\n}"},
		{"{ // why\n\"x\": 1, \"b\": 2}", "{ // why\n \"b\": 2}"},
		{"{\"x\": 1 /* c */, \"b\": 2}", "{ /* c */ \"b\": 2}"},
		{"{\n  \"x\": 1\n}", "{}"},
	}
	for _, tt := range tests {
		doc := parse(t, tt.before, jsonedit.EmptyContainers{})
		doc.Root().Get("x").Remove()
		if got := string(doc.Bytes()); got != tt.after {
			t.Errorf("removing x from %q gave %q, want %q", tt.before, got, tt.after)
		}
	}
}

func TestUpdateChangesOnlyWhatDiffers(t *testing.T) {
	doc := parse(t, `{"b": 1.0, "mine": 0, "a": "\u00e9", "c": 1}`, jsonedit.EmptyContainers{})
	doc.Root().Update(map[string]any{"a": "é", "b": 1, "c": 2, "d": "<&>"})
	if got, want := string(doc.Bytes()), `{"b": 1.0, "mine": 0, "a": "\u00e9", "c": 2, "d": "<&>"}`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestParseErrorsGiveTheLineAndNoValue(t *testing.T) {
	for _, text := range []string{
		"{\n\"key\": secret}", "{\n\"key\": \"secret\\q\"}", "\n[\"secret\"]", "{}\n{}", "{\"key\": \"secret\"",
	} {
		_, err := jsonedit.Parse([]byte(text), jsonedit.EmptyContainers{})
		if err == nil || !strings.HasPrefix(err.Error(), "line 2") || strings.Contains(err.Error(), "secret") {
			t.Errorf("Parse(%q) = %v, want an error for line 2 that quotes no value", text, err)
		}
	}
}
