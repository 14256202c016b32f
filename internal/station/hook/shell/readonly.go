package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// isReadOnly reports whether a command is made of programs that list, search and
// print, with nothing sent to a file. It goes by their usual use: if an odd option
// writes after all, git shows that later.
func isReadOnly(file *syntax.File) bool {
	for node := range syntax.Preorder(file) {
		switch node := node.(type) {
		case *syntax.CallExpr:
			if !isReadOnlyCall(literals(node.Args)) {
				return false
			}
		case *syntax.Redirect:
			if writesFile(node) {
				return false
			}
		}
	}
	return true
}

// writesFile reports whether a redirection sends output to a file.
func writesFile(r *syntax.Redirect) bool {
	target := r.Word.Lit()
	toDescriptor := r.Op == syntax.DplOut && target != "" && strings.Trim(target, "12-") == ""
	return strings.Contains(r.Op.String(), ">") && !toDescriptor && target != "/dev/null"
}

func isReadOnlyCall(argv []word) bool {
	if len(argv) == 0 {
		return true
	}
	has := func(prefixes ...string) bool {
		return slices.ContainsFunc(argv[1:], func(w word) bool {
			return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(w.text, prefix) })
		})
	}
	switch argv[0].text {
	case "cat", "cd", "cmp", "cut", "diff", "echo", "grep", "head", "ls",
		"nl", "pwd", "rg", "tail", "test", "wc", "which":
		return true
	case "sed":
		isOption := func(w word) bool { return strings.HasPrefix(w.text, "-") }
		return len(argv) > 1 && argv[1].text == "-n" && !slices.ContainsFunc(argv[2:], isOption)
	case "find":
		return !has("-exec", "-ok", "-delete", "-fprint", "-fls")
	case "git":
		subcommands := []string{"blame", "diff", "grep", "log", "ls-files", "rev-parse", "show", "status"}
		return len(argv) > 1 && slices.Contains(subcommands, argv[1].text)
	}
	return false
}
