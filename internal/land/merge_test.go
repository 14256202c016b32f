package land_test

import (
	"strings"
	"testing"
)

// withEachGit runs a test with the system's git, and with one that claims to be the oldest that is supported.
func withEachGit(t *testing.T, start files, test func(*project)) {
	t.Helper()
	t.Run("current", func(t *testing.T) { test(newProject(t, start)) })
	t.Run("2.31", func(t *testing.T) {
		p := newProject(t, start)
		p.WrapGit(`case $1 in version) echo git version 2.31.0; exit;; merge-tree) exit 129;; esac`)
		test(p)
	})
}

func TestEasyConflictsAreCombined(t *testing.T) {
	start := files{"calls.go": "run(a)\nfirst\nsecond\nthird\nfourth\nfifth\n", "NEWS.md": "# News\n"}
	withEachGit(t, start, func(p *project) {
		rest := strings.TrimPrefix(start["calls.go"], "run(a)\n")
		p.branch("a", files{"calls.go": "", "moved.go": "run(a, b)\n" + rest, "NEWS.md": "# News\n- a\n"})
		p.branch("docs", files{"NEWS.md": "# News\n- docs\n"})
		p.branch("code", files{"calls.go": "run(a, c)\n" + rest})
		p.branch("hard", files{"NEWS.md": ""})

		p.land(p.request("", "a", "docs", "code", "hard"), "a landed", "docs landed combining NEWS.md",
			"code conflict with a in moved.go combining moved.go", "hard conflict with a,docs in NEWS.md")
		p.land(p.request("true", "code"), "code landed combining moved.go")

		p.wantFiles(files{"moved.go": "run(a, b, c)\n" + rest, "NEWS.md": "# News\n- a\n- docs\n", "calls.go": ""})
		p.wantGit("Huddle combined both sides' changes in:\n\tmoved.go", "log", "-1", "--format=%b")
		p.wantStatus("")
	})
}

func TestCombinedCodeMustPass(t *testing.T) {
	p := newProject(t, files{"call.go": "run(a)\n"})
	p.branch("b", files{"call.go": "run(a, b)\n"})
	p.branch("c", files{"call.go": "run(a, c)\n"})
	p.branch("d", files{"call.go": "run(a, d)\n"})
	report := p.land(p.request(`! grep -E 'b, c|d,|, ., d' call.go`, "b", "c", "d"),
		"b landed", "c landed combining call.go", "d conflict with b,c in call.go combining call.go")
	p.wantFiles(files{"call.go": "run(a, c, b)\n"})
	if output := report.Results[2].Output; !strings.Contains(output, "run(a, c, b, d)") {
		t.Errorf("output %q", output)
	}
}

func TestMergeAttributesAreObeyed(t *testing.T) {
	start := files{".gitattributes": "whole -merge\nunion merge=union\n", "whole": "0\n", "union": "0\n"}
	withEachGit(t, start, func(p *project) {
		p.branch("a", files{"whole": "0\na\n", "union": "a\n"})
		p.branch("b", files{"whole": "0\nb\n"})
		p.branch("c", files{"union": "c\n"})
		p.land(p.request("true", "a", "b", "c"), "a landed", "b conflict with a in whole", "c landed")
		p.wantFiles(files{"union": "a\nc\n"})
	})
}

func TestConflictWithRefusedWorkDoesNotCount(t *testing.T) {
	p := newProject(t, files{"size": "1\n"})
	p.branch("bad", files{"size": "2\n", "bad": "1\n"})
	p.branch("good", files{"size": "3\n"})
	p.land(p.request(noBadFile, "bad", "good"), "bad failed", "good landed")
}

func TestWhatTestsCannotVouchForIsNotCombined(t *testing.T) {
	versions := func(item string) files {
		return files{"yarn.lock": "start\n" + item, "go.sum": "start\n" + item, "words.json": "[\n" + item + "]\n"}
	}
	p := newProject(t, versions(""))
	p.branch("a", versions("1\n"))
	p.branch("b", versions("2\n"))
	p.land(p.request("true", "a", "b"), "a landed", "b conflict with a in go.sum,words.json,yarn.lock combining go.sum")
}
