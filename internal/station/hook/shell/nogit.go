package shell

import (
	"slices"

	"mvdan.cc/sh/v3/syntax"
)

// runsNoGit reports whether a command only reads, waits, builds and tests, and so does not have git
// change the working tree. Agents spend most of their time in such commands, and work that git
// discards meanwhile is then known to be someone else's doing.
func runsNoGit(file *syntax.File) bool {
	for node := range syntax.Preorder(file) {
		if call, ok := node.(*syntax.CallExpr); ok {
			if argv := literals(call.Args); !isReadOnlyCall(argv) && !buildsOrTests(argv) {
				return false
			}
		}
	}
	return true
}

func buildsOrTests(argv []word) bool {
	switch argv[0].text {
	case "cargo", "dotnet", "eslint", "go", "jest", "mypy", "pytest", "rspec", "ruff", "sleep", "tsc", "vitest":
		return true
	case "bun", "gradle", "./gradlew", "make", "mvn", "npm", "npx", "pnpm", "python", "python3", "uv", "yarn":
		tasks := []string{"build", "check", "jest", "lint", "pytest", "test", "tsc", "unittest", "vitest"}
		return slices.ContainsFunc(argv[1:], func(w word) bool { return slices.Contains(tasks, w.text) })
	}
	return false
}
