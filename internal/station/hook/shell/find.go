package shell

import (
	"os"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"huddle/internal/station/hook/edit"
)

// maxOperations bounds the operations that are reported of one command.
const maxOperations = 64

// A finder walks a script for its operations. Unlike an [interpreter] it enters conditions and loops, because
// work must be protected from whatever may run.
type finder struct {
	found []Operation
	start string   // where the whole command starts
	dir   string   // "" when unknown
	stack []string // as pushd keeps it
	named []word   // the arguments of the other programs so far
}

func findOperations(file *syntax.File, dir string) []Operation {
	f := finder{start: dir, dir: dir}
	f.walk(file)
	return f.found
}

func (f *finder) walk(root syntax.Node) {
	syntax.Walk(root, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.FuncDecl:
			return false
		case *syntax.Subshell:
			f.subshell(node.Stmts...)
			return false
		case *syntax.CmdSubst:
			f.subshell(node.Stmts...)
			return false
		case *syntax.BinaryCmd:
			if node.Op == syntax.Pipe || node.Op == syntax.PipeAll {
				f.subshell(node.X)
				f.subshell(node.Y)
				return false
			}
		case *syntax.Stmt:
			f.redirections(node.Redirs)
		case *syntax.CallExpr:
			if !slices.ContainsFunc(node.Assigns, func(a *syntax.Assign) bool { return redirectsGit(a.Name.Value) }) {
				f.call(f.words(node.Args))
			}
		}
		return true
	})
}

// redirectsGit reports whether a variable makes git work on another repository or index than its folder's.
func redirectsGit(variable string) bool {
	return variable == "GIT_DIR" || variable == "GIT_WORK_TREE" || variable == "GIT_INDEX_FILE"
}

func (f *finder) subshell(list ...*syntax.Stmt) {
	defer f.returnTo(f.dir)
	for _, s := range list {
		f.walk(s)
	}
}

func (f *finder) returnTo(dir string) { f.dir = dir }

func (f *finder) redirections(list []*syntax.Redirect) {
	for _, r := range list {
		switch r.Op {
		case syntax.RdrOut, syntax.RdrClob, syntax.RdrAll:
			if file := f.word(r.Word); file.known && !isDevice(file.text) {
				f.add(Operation{Verb: Overwrite}, file)
			}
		case syntax.RdrIn:
			f.named = append(f.named, f.word(r.Word))
		default:
		}
	}
}

// add records an operation with its arguments. In an unknown folder, only one that names nothing but absolute
// paths is of use.
func (f *finder) add(op Operation, args ...word) {
	for _, w := range args {
		if w.known && (f.dir != "" || path.IsAbs(w.text)) {
			op.Args = append(op.Args, Arg{Text: w.text, Glob: w.glob})
		} else {
			op.More = true
		}
	}
	op.Dir = f.dir
	op.Away = f.dir != f.start
	if len(f.found) < maxOperations && (f.dir != "" || len(op.Args) > 0) {
		f.found = append(f.found, op)
	}
}

func (f *finder) call(argv []word) {
	if len(argv) == 0 {
		return
	}
	args := argv[1:]
	switch name := path.Base(argv[0].text); name {
	case "git":
		f.git(args)
	case "rm", "unlink":
		if in := (optionSpec{}).parse(args); !in.has("i", "interactive", "help", "version") {
			f.add(Operation{Verb: Remove, Recursive: in.has("r", "R", "recursive")}, in.operands...)
		}
	case "mv":
		f.transfer(Operation{Verb: Move}, args)
	case "cp":
		f.transfer(Operation{Verb: Copy}, args)
	case "tee":
		if in := (optionSpec{}).parse(args); !in.has("a", "append") && len(in.operands) > 0 {
			f.add(Operation{Verb: Overwrite}, in.operands...)
		}
	case "bash", "sh", "zsh", "dash":
		if in := (optionSpec{valued: "oO"}).parse(args); in.has("c") && !in.has("n") && len(in.operands) > 0 {
			defer f.returnTo(f.dir)
			f.script(in.operands[0])
		}
	case "eval":
		f.script(joinWords(args))
	case "cd", "pushd", "popd":
		f.changeDir(name, optionSpec{}.parse(args).operands)
	case "env", "command", "exec", "nice", "nohup", "sudo", "time", "timeout":
		f.wrapped(name, args)
	default:
		f.named = append(f.named, args...)
	}
}

func joinWords(words []word) word {
	joined := word{known: true}
	for _, w := range words {
		joined.text += w.text + " "
		joined.known = joined.known && w.known
	}
	return joined
}

func (f *finder) script(text word) {
	file, err := syntax.NewParser().Parse(strings.NewReader(text.text), "")
	if err == nil && text.known {
		f.walk(file)
	}
}

func (f *finder) changeDir(program string, operands []word) {
	if program == "popd" && len(f.stack) > 0 {
		last := len(f.stack) - 1
		f.dir = f.stack[last]
		f.stack = f.stack[:last]
		return
	}
	if program == "pushd" {
		f.stack = append(f.stack, f.dir)
	}
	if len(operands) != 1 || !operands[0].known || operands[0].glob || operands[0].text == "-" {
		f.dir = ""
		return
	}
	f.dir, _ = edit.Resolve(f.dir, operands[0].text)
}

// wrapped follows a program that runs the rest of its arguments as a command.
func (f *finder) wrapped(program string, args []word) {
	valued := map[string][]string{
		"env":     {"-u", "--unset"},
		"exec":    {"-a"},
		"nice":    {"-n"},
		"sudo":    {"-u", "-g"},
		"timeout": {"-k", "-s"},
	}[program]
	if program != "command" { // which is the shell's own, and so can run its cd
		defer f.returnTo(f.dir)
	}
	for len(args) > 1 {
		text := args[0].text
		variable, _, assigns := strings.Cut(text, "=")
		switch {
		case redirectsGit(variable), program == "command" && strings.EqualFold(text, "-v"):
			return
		case program == "env" && variable == "--chdir" && assigns:
			f.changeDir("cd", []word{{text: strings.TrimPrefix(text, "--chdir="), known: args[0].known}})
		case program == "env" && (text == "-C" || text == "--chdir"):
			f.changeDir("cd", args[1:2])
			args = args[1:]
		case slices.Contains(valued, text):
			args = args[1:]
		case assigns, strings.HasPrefix(text, "-"):
		case program == "timeout":
			f.call(args[1:]) // after the duration
			return
		default:
			f.call(args)
			return
		}
		args = args[1:]
	}
}

// transfer records a mv or cp. One that replaces a file which an earlier program has read, as in
// "sort a > b && mv b a", is taken for an edit of that file.
func (f *finder) transfer(op Operation, args []word) {
	in := optionSpec{valued: "tS", long: []string{"target-directory", "suffix"}}.parse(args)
	files := in.operands
	if folder := in.value("t", "target-directory"); folder != "" {
		files = append(files, word{text: folder, known: true})
	}
	if len(files) < 2 || in.has("dry-run") || op.Git && in.has("n") {
		return
	}
	destination := files[len(files)-1]
	keeps := in.has("n", "no-clobber", "i", "interactive") || op.Git && !in.has("f", "force")
	op.Force = !keeps && !slices.Contains(f.named, destination)
	if destination.known && (op.Force || op.Verb == Move) {
		f.add(op, files...)
	}
}

func (f *finder) words(list []*syntax.Word) []word {
	words := make([]word, len(list))
	for i, w := range list {
		words[i] = f.word(w)
	}
	return words
}

// word is [literal], but also knows globs, the home folder and $PWD. An unknown word that starts like an
// option or an assignment keeps that start, so that it is not taken for an operand.
func (f *finder) word(w *syntax.Word) word {
	if plain := literal(w); plain.known {
		return plain
	}
	if text := w.Lit(); strings.Contains(text, "@{") { // as in stash@{1}, whose braces the shell leaves alone
		return word{text: text, known: true}
	}
	var text, pattern strings.Builder
	glob := false
	for i, part := range w.Parts {
		if lit, ok := part.(*syntax.Lit); ok && !strings.Contains(lit.Value, "{") {
			value := lit.Value
			if rest, atHome := strings.CutPrefix(value+"/", "~/"); atHome && i == 0 {
				value = path.Join(os.Getenv("HOME"), rest) + value[len(strings.TrimRight(value, "/")):]
			}
			text.WriteString(value)
			pattern.WriteString(value)
			glob = glob || strings.ContainsAny(value, `*?[\`)
			continue
		}
		piece := f.expand(part)
		if !piece.known {
			return unknownWord(text.String())
		}
		text.WriteString(piece.text)
		pattern.WriteString(escapeGlob(piece.text))
	}
	if glob {
		return word{text: pattern.String(), known: true, glob: true}
	}
	return word{text: text.String(), known: true}
}

func unknownWord(start string) word {
	if strings.HasPrefix(start, "-") || strings.Contains(start, "=") {
		return word{text: start + "$"}
	}
	return word{}
}

// expand returns the text of a quoted or expanding part of a word.
func (f *finder) expand(part syntax.WordPart) word {
	switch part := part.(type) {
	case *syntax.SglQuoted:
		return word{text: part.Value, known: !part.Dollar}
	case *syntax.DblQuoted:
		all := word{known: true}
		for _, inner := range part.Parts {
			piece := quoted([]syntax.WordPart{inner}, "$`\\\"")
			if !piece.known {
				piece = f.expand(inner)
			}
			all.text += piece.text
			all.known = all.known && piece.known
		}
		return all
	case *syntax.ParamExp:
		value := ""
		if part.Short && part.Param.Value == "PWD" {
			value = f.dir
		} else if part.Short && part.Param.Value == "HOME" {
			value = os.Getenv("HOME")
		}
		return word{text: value, known: value != ""}
	}
	return word{}
}

func escapeGlob(text string) string {
	return strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`).Replace(text)
}
