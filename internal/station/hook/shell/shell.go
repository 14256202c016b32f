// Package shell tells which files a shell command reads and writes, from its
// text alone.
//
// It also finds each [Operation] by which a command could destroy uncommitted work.
//
// It errs towards silence, since git shows later what it missed. It assumes
// that commands succeed, and passes over whatever depends on more than that:
// variables, globs, loops, conditions and programs that it does not know.
package shell

import (
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"huddle/internal/station/hook/edit"
)

// Effects are what a command is sure to do, with absolute paths.
type Effects struct {
	Reads []string    // sorted, each file once
	Edits []edit.Edit // in order; see [edit.Combine]

	// Operations are in order. Unlike the others, they include what the command only may do.
	Operations []Operation

	// ReadOnly is set if the command only lists, searches and prints, so that git need not
	// look for other changes.
	ReadOnly bool

	// NoGit is set if the command is known not to have git change the working tree.
	NoGit bool
}

// Analyze returns the effects of a Bash command that starts in dir. If dir is
// "", for unknown, relative paths are left out.
func Analyze(command, dir string) Effects {
	sh := interpreter{dir: dir}
	file := sh.script(command)
	sh.ReadOnly = file != nil && isReadOnly(file)
	if file != nil && !sh.ReadOnly {
		sh.Operations = findOperations(file, dir)
	}
	sh.NoGit = file != nil && runsNoGit(file)
	if strings.Contains(command, "\r\n") { // the parser reads that as LF, and a shell does not
		for i := range sh.Edits {
			sh.Edits[i].Content, sh.Edits[i].Append = nil, nil
		}
	}
	slices.Sort(sh.Reads)
	sh.Reads = slices.Compact(sh.Reads)
	return sh.Effects
}

// Origin returns the folder that a command started in, given the one it ended
// in, or "" if that cannot be told.
func Origin(command, end string) string {
	// No path can hold a NUL, so no cd leads back into this folder.
	const start = "/\x00"
	sh := interpreter{dir: start}
	sh.script(command)
	descent, below := strings.CutPrefix(sh.dir, start)
	origin, matches := strings.CutSuffix(end, descent)
	if !below || !matches {
		return ""
	}
	return origin
}

// maxScript is the longest script that is read, and the longest that Linux
// passes to a shell as an argument. It bounds the parser's recursion.
const maxScript = 128 << 10

// An interpreter walks a script in the order that a shell would run it. Text on
// standard input and output is a *string, which is nil when unknown.
type interpreter struct {
	Effects
	dir           string // "" when unknown
	exited        bool
	mayHaveFailed bool // the success of the last statement cannot be assumed
}

// script parses and runs a script. It returns nil for one that is too long or malformed.
func (sh *interpreter) script(text string) *syntax.File {
	if len(text) > maxScript {
		sh.dir = ""
		return nil
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(text), "")
	if err != nil {
		sh.dir = ""
		return nil
	}
	sh.statements(file.Stmts)
	return file
}

func (sh *interpreter) statements(list []*syntax.Stmt) {
	for _, s := range list {
		sh.statement(s, nil)
	}
}

// subshell runs f where changing folder and exiting have no lasting effect.
func (sh *interpreter) subshell(f func()) {
	dir, exited := sh.dir, sh.exited
	f()
	sh.dir, sh.exited = dir, exited
}

func (sh *interpreter) statement(s *syntax.Stmt, stdin *string) (stdout *string) {
	switch {
	case sh.exited:
	case s.Background:
		sh.subshell(func() { sh.redirected(s, nil) })
	default:
		sh.mayHaveFailed = false
		stdout = sh.redirected(s, stdin)
		sh.mayHaveFailed = sh.mayHaveFailed || s.Negated
	}
	return stdout
}

// redirected runs a statement with its redirections, which the shell opens
// before the command can change folder.
func (sh *interpreter) redirected(s *syntax.Stmt, stdin *string) (stdout *string) {
	var (
		stdoutRedirected bool // standard output goes elsewhere
		sink             = -1 // the edit that receives standard output and nothing else
		appends          bool // whether that edit keeps what the file held
	)
	for _, r := range s.Redirs {
		switch r.Op {
		case syntax.Hdoc, syntax.DashHdoc, syntax.WordHdoc, syntax.RdrIn, syntax.DplIn:
			stdin = sh.input(r)
		case syntax.RdrOut, syntax.RdrClob, syntax.AppOut, syntax.RdrAll, syntax.AppAll, syntax.DplOut:
			opened := r.Op != syntax.DplOut && sh.edit(edit.Edit{Path: literal(r.Word).text})
			if r.N == nil || r.N.Value == "1" {
				stdoutRedirected = true
				sink = -1
				appends = r.Op == syntax.AppOut || r.Op == syntax.AppAll
				if opened {
					sink = len(sh.Edits) - 1
				}
			}
		default:
		}
	}
	stdout = sh.command(s.Cmd, stdin)
	if sink >= 0 {
		sh.Edits[sink] = output(sh.Edits[sink].Path, stdout, appends)
	}
	if stdoutRedirected {
		return nil
	}
	return stdout
}

// input returns the text that a redirection gives to standard input.
func (sh *interpreter) input(r *syntax.Redirect) *string {
	var w word
	switch r.Op {
	case syntax.RdrIn:
		sh.read(literal(r.Word))
	case syntax.Hdoc, syntax.DashHdoc:
		w = hereDocument(r)
	case syntax.WordHdoc:
		w = literal(r.Word)
		w.text += "\n"
	default:
	}
	if !w.known || r.N != nil {
		return nil
	}
	return &w.text
}

func (sh *interpreter) command(c syntax.Command, stdin *string) (stdout *string) {
	switch c := c.(type) {
	case nil: // redirections alone
		return new("")
	case *syntax.CallExpr:
		return sh.call(literals(c.Args), stdin)
	case *syntax.Block:
		sh.statements(c.Stmts)
	case *syntax.Subshell:
		sh.subshell(func() { sh.statements(c.Stmts) })
	case *syntax.BinaryCmd:
		return sh.binary(c, stdin)
	default: // a test, loop, condition or declaration
		sh.skip(c)
		_, declaration := c.(*syntax.DeclClause)
		sh.mayHaveFailed = !declaration
	}
	return nil
}

func (sh *interpreter) binary(c *syntax.BinaryCmd, stdin *string) (stdout *string) {
	switch c.Op {
	case syntax.Pipe, syntax.PipeAll:
		sh.subshell(func() { stdout = sh.statement(c.X, stdin) })
		sh.subshell(func() { stdout = sh.statement(c.Y, stdout) })
	case syntax.AndStmt:
		sh.statement(c.X, nil)
		if sh.mayHaveFailed {
			sh.skip(c.Y)
		} else {
			sh.statement(c.Y, nil)
		}
	case syntax.OrStmt:
		sh.statement(c.X, nil)
		sh.skip(c.Y)
	}
	return stdout
}

// skip passes over code that may or may not run.
func (sh *interpreter) skip(node syntax.Node) {
	for node := range syntax.Preorder(node) {
		c, ok := node.(*syntax.CallExpr)
		if ok && len(c.Args) > 0 && slices.Contains([]string{"cd", "pushd", "popd"}, c.Args[0].Lit()) {
			sh.dir = ""
		}
	}
}

func (sh *interpreter) read(files ...word) {
	for _, file := range files {
		path, ok := edit.Resolve(sh.dir, file.text)
		if ok && file.text != "-" && !isDevice(path) {
			sh.Reads = append(sh.Reads, path)
		}
	}
}

// edit records an edit, and reports whether its file is known.
func (sh *interpreter) edit(e edit.Edit) bool {
	e, ok := e.In(sh.dir)
	if !ok || isDevice(e.Path) {
		return false
	}
	sh.Edits = append(sh.Edits, e)
	return true
}

func isDevice(path string) bool {
	dir := filepath.Dir(path)
	return dir == "/dev" || dir == "/dev/fd"
}

// output returns the edit that writing text to a file makes.
func output(path string, text *string, appends bool) edit.Edit {
	if appends {
		return edit.Edit{Path: path, Append: text}
	}
	return edit.Edit{Path: path, Content: text}
}
