package shell_test

import (
	"encoding/json"
	"strings"
	"testing"

	"huddle/internal/station/hook/shell"
)

// describeOperations gives each operation's JSON without its punctuation, and without the folder /r.
func describeOperations(t *testing.T, command string) string {
	t.Helper()
	plain := strings.NewReplacer(`"dir":"/r",`, "", `,"dir":"/r"`, "", `"verb":`, "", `"text":`, "", ":true", "",
		`"`, "", "{", "", "}", "", ",", " ")
	var all []string
	for _, op := range shell.Analyze(command, "/r").Operations {
		data, err := json.Marshal(op)
		if err != nil {
			t.Fatal(err)
		}
		all = append(all, plain.Replace(string(data)))
	}
	return strings.Join(all, "; ")
}

func TestOperations(t *testing.T) {
	t.Setenv("HOME", "/h")
	for command, want := range map[string]string{
		"git reset --hard HEAD~1":             "reset revision:HEAD~1",
		"git -c a=b --no-pager reset --merge": "reset staged",
		"git checkout main -- a":              "restore args:[a] revision:main staged",
		"git checkout -f":                     "switch force",
		"git checkout -t origin/x":            "switch revision:origin/x new_branch:x",
		"git switch -c x":                     "switch new_branch:x",
		"git restore -SW -s main .":           "restore args:[.] revision:main staged",
		"git clean -fdx -e '*.md'":            "clean recursive ignored excludes:[*.md]",
		"git stash -u -m wip -- a":            "stash args:[a] untracked options:[-m wip]",
		"git stash save -u wip":               "stash untracked",
		"git stash drop stash@{1}":            "stash-drop revision:stash@1",
		"git branch -df a b":                  "delete-branch args:[a b]",
		"git worktree remove -f ~/w":          "remove-worktree args:[/h/w] force",
		`git commit -am"$(date)"`:             "commit all staged options:[-m YOUR_MESSAGE]",
		`rm -rf "$PWD"/*.go "$x"`:             "remove args:[/r/*.go glob] more recursive",
		"mv -t d a":                           "move args:[a d] force",
		"make > a 2>/dev/null":                "overwrite args:[a]",

		"cd a && git add -u":                        "add dir:/r/a away",
		"(cd a); pushd b; popd; git -C c add .":     "add dir:/r/c away args:[.] untracked",
		"make || git stash":                         "stash",
		"if true; then git stash pop; fi":           "stash-pop",
		"A=1 env -C a B=2 timeout 5 git stash":      "stash dir:/r/a away",
		`bash -lc 'cd a; git stash'; git stash pop`: "stash dir:/r/a away; stash-pop",
		"x=$(git stash clear)":                      "stash-drop all",
	} {
		if got := describeOperations(t, command); got != want {
			t.Errorf("%s\n got %s\nwant %s", command, got, want)
		}
	}
}

func TestHarmlessCommandsHaveNoOperations(t *testing.T) {
	for _, command := range []string{
		"git reset", "git reset --soft HEAD~", "git reset --keep main", "git restore --staged .", "git checkout",
		"git clean -fdn", "git clean --dry-run -f", "git clean -fdX", "git add -An", "git commit -a --dry-run",
		"git stash list", "git stash apply", "git branch -d a", "git rm a", "git rm -f --cached a", "git add",
		"git reset --hard --help", "echo 'git reset --hard'", "cat <<E\ngit stash\nE", "make # git stash",
		"f() { git stash; }", "command -v git stash", "sh -nc 'git stash'", "cd $x && git stash",
		"GIT_DIR=/o git stash", "git --git-dir=/o stash", "make >> a", "cp -n a b", "go test ./...",
	} {
		if got := describeOperations(t, command); got != "" {
			t.Errorf("%s has %s", command, got)
		}
	}
}

func BenchmarkAnalyze(b *testing.B) {
	for b.Loop() {
		shell.Analyze("cd internal && go test ./... -run 'TestA|TestB' 2>&1 | tail -20", "/r")
	}
}
