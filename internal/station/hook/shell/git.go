package shell

import (
	"cmp"
	"slices"
	"strings"
)

// This file finds the operations in git's commands. Each function follows the manual page of its command.

// git reads the options that come before a subcommand, and then the subcommand.
func (f *finder) git(args []word) {
	defer f.returnTo(f.dir)
	for len(args) > 1 && strings.HasPrefix(args[0].text, "-") {
		name, _, _ := strings.Cut(args[0].text, "=")
		switch name {
		case "--git-dir", "--work-tree", "--help", "-h":
			return
		case "-C":
			f.changeDir("cd", args[1:2])
			args = args[1:]
		case "-c":
			args = args[1:]
		}
		args = args[1:]
	}
	if len(args) == 0 || f.dir == "" {
		return
	}
	in := gitOptions(args[0].text).parse(args[1:])
	if in.has("h", "help", "dry-run", "patch", "interactive") {
		return
	}
	if in.has("pathspec-from-file") {
		in.operands = append(in.operands, word{})
	}
	f.gitCommand(args[0].text, in, args[1:])
}

// gitOptions says which options of a subcommand take a value.
func gitOptions(subcommand string) optionSpec {
	spec := optionSpec{long: []string{"pathspec-from-file"}}
	switch subcommand {
	case "checkout", "switch":
		spec.valued = "bBcC"
		spec.long = append(spec.long, "orphan", "create", "force-create", "conflict")
	case "restore":
		spec.valued = "s"
		spec.long = append(spec.long, "source", "conflict")
	case "clean":
		spec.valued = "e"
		spec.long = []string{"exclude"}
	case "stash":
		spec.valued = "m"
		spec.long = append(spec.long, "message")
	case "commit":
		spec.valued = "mFCct"
		spec.attached = "Su"
		spec.long = append(spec.long, "message", "file", "reuse-message", "reedit-message", "template",
			"author", "date", "fixup", "squash", "cleanup", "trailer")
	}
	return spec
}

func (f *finder) gitCommand(subcommand string, in invocation, args []word) {
	switch subcommand {
	case "reset":
		if in.has("hard", "merge") {
			f.add(Operation{Verb: Reset, Staged: in.has("merge"), Revision: revision(in.operands)})
		}
	case "checkout":
		f.checkout(in)
	case "switch":
		f.switchBranch(in)
	case "restore":
		staged := in.has("S", "staged")
		if !in.has("p") && len(in.operands) > 0 && (!staged || in.has("W", "worktree")) {
			f.add(Operation{Verb: Restore, Revision: in.value("s", "source"), Staged: staged}, in.operands...)
		}
	case "clean":
		f.clean(in)
	case "stash":
		f.stash(in)
	case "add", "stage":
		f.gitAdd(in)
	case "commit":
		f.commit(in)
	case "rm": // without force, git refuses to lose anything
		if in.has("f", "force") && !in.has("n", "cached") {
			f.add(Operation{Verb: Remove, Git: true, Recursive: in.has("r")}, in.operands...)
		}
	case "mv":
		f.transfer(Operation{Verb: Move, Git: true}, args)
	case "worktree":
		if len(in.operands) == 2 && in.operands[0].text == "remove" {
			f.add(Operation{Verb: RemoveWorktree, Force: in.has("f", "force")}, in.operands[1])
		}
	case "branch":
		forced := in.has("D") || in.has("d", "delete") && in.has("f", "force")
		if forced && !in.has("r", "remotes") {
			f.add(Operation{Verb: DeleteBranch}, in.operands...)
		}
	case "merge", "rebase", "cherry-pick", "revert", "am", "pull", "read-tree", "checkout-index":
		if in.has("abort", "skip", "autostash", "reset") || subcommand == "checkout-index" {
			f.add(Operation{Verb: Other})
		}
	}
}

// UnknownRevision is the [Operation.Revision] that cannot be told from the text. Git allows no such name.
const UnknownRevision = "?"

// revision returns the first operand, or "" if there is none.
func revision(operands []word) string {
	switch {
	case len(operands) == 0:
		return ""
	case !operands[0].known:
		return UnknownRevision
	}
	return operands[0].text
}

func (f *finder) checkout(in invocation) {
	hasPaths := in.dashes >= 0 && len(in.operands) > in.dashes
	switch {
	case in.has("p"):
	case hasPaths:
		source := revision(in.operands[:in.dashes])
		f.add(Operation{Verb: Restore, Revision: source, Staged: source != ""}, in.operands[in.dashes:]...)
	case in.has("b", "B", "orphan", "detach", "d", "t", "track"), in.dashes > 0, len(in.operands) == 0:
		f.switchBranch(in)
	default:
		f.add(Operation{Verb: Checkout, Force: in.has("f", "force")}, in.operands...)
	}
}

func (f *finder) switchBranch(in invocation) {
	op := Operation{
		Verb:      Switch,
		Revision:  revision(in.operands),
		NewBranch: in.value("b", "B", "c", "C", "create", "force-create", "orphan"),
		Force:     in.has("f", "force", "discard-changes"),
	}
	if _, branch, remote := strings.Cut(op.Revision, "/"); remote && in.has("t", "track") {
		op.NewBranch = cmp.Or(op.NewBranch, branch)
	}
	if op.Revision != "" || op.NewBranch != "" || op.Force {
		f.add(op)
	}
}

func (f *finder) clean(in invocation) {
	forces := slices.DeleteFunc(slices.Clone(in.options), func(o option) bool {
		return o.name != "f" && o.name != "force"
	})
	if in.has("n", "i", "X") || len(forces) == 0 { // -X takes only ignored files, which are nobody's work
		return
	}
	f.add(Operation{
		Verb:      Clean,
		Force:     len(forces) > 1,
		Recursive: in.has("d") || len(in.operands) > 0,
		Ignored:   in.has("x"),
		Excludes:  in.values("e", "exclude"),
	}, in.operands...)
}

func (f *finder) stash(in invocation) {
	action, rest := "push", in.operands
	if len(rest) > 0 && in.dashes != 0 {
		action = rest[0].text
		rest = rest[1:]
	}
	push := Operation{
		Verb:      Stash,
		Untracked: in.has("u", "include-untracked", "a", "all"),
		Staged:    in.has("S", "staged"),
		Options:   keptOptions(in, "u", "include-untracked", "a", "all", "S", "staged"),
	}
	switch {
	case in.has("p"):
	case action == "push":
		f.add(push, rest...)
	case action == "save": // its operands are a message
		f.add(push)
	case action == "pop":
		f.add(Operation{Verb: StashPop, Revision: revision(rest)})
	case action == "branch" && len(rest) > 0:
		f.add(Operation{Verb: StashPop, Revision: revision(rest[1:])})
	case action == "drop":
		f.add(Operation{Verb: StashDrop, Revision: revision(rest)})
	case action == "clear":
		f.add(Operation{Verb: StashDrop, All: true})
	}
}

func (f *finder) gitAdd(in invocation) {
	tracked := in.has("u", "update")
	addsNothing := len(in.operands) == 0 && !tracked && !in.has("A", "all")
	if !addsNothing && !in.has("n", "p", "i", "e", "N", "intent-to-add", "refresh") {
		f.add(Operation{Verb: Add, Untracked: !tracked}, in.operands...)
	}
}

func (f *finder) commit(in invocation) {
	if in.has("p", "short", "porcelain", "long") { // the last three imply a dry run
		return
	}
	only := in.has("o", "only") || len(in.operands) > 0 && !in.has("i", "include")
	f.add(Operation{
		Verb:    Commit,
		All:     in.has("a", "all"),
		Staged:  !only,
		Options: keptOptions(in, "a", "all", "i", "include", "o", "only"),
	}, in.operands...)
}

// keptOptions spells out the options of an invocation, except some.
func keptOptions(in invocation, except ...string) (args []string) {
	const maxValue = 500
	for _, o := range in.options {
		if slices.Contains(except, o.name) {
			continue
		}
		value := ""
		if o.value != nil {
			value = o.value.text
			if !o.value.known || len(value) > maxValue {
				value = MessagePlaceholder
			}
		}
		switch {
		case len(o.name) > 1 && o.value != nil:
			args = append(args, "--"+o.name+"="+value)
		case len(o.name) > 1:
			args = append(args, "--"+o.name)
		case o.name == "m" && o.value != nil:
			args = append(args, "-m", value)
		default:
			args = append(args, "-"+o.name+value)
		}
	}
	return args
}
