package shell

import (
	"path"
	"slices"
	"strings"

	"huddle/internal/station/hook/edit"
	"huddle/internal/station/hook/patch"
)

// call runs a simple command.
func (sh *interpreter) call(argv []word, stdin *string) (stdout *string) {
	if len(argv) == 0 {
		return new("")
	}
	name, args := argv[0].text, argv[1:]
	if dir, base := path.Split(name); dir == "/bin/" || dir == "/usr/bin/" {
		name = base
	}
	if (optionSpec{}).parse(args).has("help", "version") {
		return nil
	}
	switch name {
	case ":", "true":
		return new("")
	case "echo":
		return echo(args)
	case "printf":
		return printf(args)
	case "cat":
		return sh.cat(args, stdin)
	case "tee":
		return sh.tee(args, stdin)
	case "head", "tail":
		sh.read(optionSpec{valued: "ncs", long: []string{"lines", "bytes", "pid"}}.parse(args).operands...)
	case "nl":
		sh.read(optionSpec{valued: "bdfhilnsvw"}.parse(args).operands...)
	case "sed":
		sh.sed(args)
	case "perl":
		sh.perl(args)
	case "touch":
		sh.touch(args)
	case "rm":
		sh.remove(optionSpec{}.parse(args))
	case "mv":
		sh.move(parseTransfers(args))
	case "cp":
		sh.copy(parseTransfers(args))
	case "git":
		sh.git(args)
	case "apply_patch", "applypatch":
		sh.applyPatch(args, stdin)
	case "bash", "sh", "zsh", "dash":
		in := optionSpec{valued: "oO"}.parse(args)
		if in.has("c") && !in.has("n") && len(in.operands) > 0 {
			sh.subshell(func() { sh.script(in.operands[0].text) })
		}
	case "cd", "pushd":
		sh.cd(optionSpec{}.parse(args).operands)
	case "popd", "eval":
		sh.dir = ""
	case "test", "[", "false", "grep", "rg", "diff", "cmp": // run for their answer
		sh.mayHaveFailed = true
	case "exit":
		sh.exited = true
	}
	return nil
}

func (sh *interpreter) cd(operands []word) {
	if len(operands) != 1 || operands[0].text == "-" {
		sh.dir = ""
		return
	}
	sh.dir, _ = edit.Resolve(sh.dir, operands[0].text)
}

func (sh *interpreter) cat(args []word, stdin *string) (stdout *string) {
	if len(args) == 0 {
		return stdin
	}
	sh.read(optionSpec{}.parse(args).operands...)
	return nil
}

func (sh *interpreter) tee(args []word, stdin *string) (stdout *string) {
	in := optionSpec{}.parse(args)
	for _, file := range in.operands {
		sh.edit(output(file.text, stdin, in.has("a", "append")))
	}
	return stdin
}

func (sh *interpreter) sed(args []word) {
	// BSD's -i takes the backup suffix as a word of its own. No script is empty
	// or starts with a dot, so that word cannot be mistaken for one.
	if i := slices.Index(args, word{text: "-i", known: true}) + 1; i > 0 && i < len(args) {
		suffix := args[i]
		isExtension := strings.HasPrefix(suffix.text, ".") && i < len(args)-1
		if suffix.known && (suffix.text == "" || isExtension) {
			args = slices.Delete(args, i, i+1)
		}
	}
	in := optionSpec{valued: "efl", attached: "i", long: []string{"expression", "file", "line-length"}}.parse(args)
	if files := in.files("e", "f", "expression", "file"); in.has("i", "in-place") {
		sh.rewrite(files)
	} else {
		sh.read(files...)
	}
}

func (sh *interpreter) perl(args []word) {
	in := optionSpec{valued: "eEI", attached: "iCdDFmMx"}.parse(args)
	if in.has("i") && in.has("p", "n") && !in.has("c") {
		sh.rewrite(in.files("e", "E"))
	}
}

// rewrite records that files change in a way that cannot be told.
func (sh *interpreter) rewrite(files []word) {
	for _, file := range files {
		sh.edit(edit.Edit{Path: file.text})
	}
}

func (sh *interpreter) touch(args []word) {
	in := optionSpec{valued: "drtA", long: []string{"date", "reference", "time"}}.parse(args)
	if in.has("c", "no-create") {
		return
	}
	for _, file := range in.operands {
		sh.edit(edit.Edit{Path: file.text, Append: new("")})
	}
}

func (sh *interpreter) remove(in invocation) {
	if in.has("i", "interactive") {
		return
	}
	for _, file := range in.operands {
		sh.edit(edit.Edit{Path: file.text, Delete: true})
	}
}

// A fileTransfer is one file that mv or cp handles. Its destination is "" when unknown.
type fileTransfer struct{ from, to string }

// parseTransfers reads the arguments of mv or cp. Whether a lone destination is a
// folder cannot be seen, so it is taken for a file only if both names have an
// extension.
func parseTransfers(args []word) []fileTransfer {
	in := optionSpec{valued: "tS", long: []string{"target-directory", "suffix"}}.parse(args)
	last := len(in.operands) - 1
	otherTarget := in.has("t", "target-directory", "parents")
	maySkip := in.has("n", "no-clobber", "dry-run", "i", "interactive", "u", "update")
	if last < 1 || otherTarget || maySkip {
		return nil
	}
	sources, target := in.operands[:last], in.operands[last].text
	base := path.Base(target)
	intoFolder := target != "" && (last > 1 || strings.HasSuffix(target, "/") || base == "." || base == "..")

	transfers := make([]fileTransfer, len(sources))
	for i, source := range sources {
		transfers[i].from = source.text
		switch {
		case !hasExtension(source.text):
		case intoFolder:
			transfers[i].to = path.Join(target, path.Base(source.text))
		case hasExtension(target):
			transfers[i].to = target
		}
	}
	return transfers
}

func hasExtension(name string) bool {
	_, base := path.Split(name)
	return strings.Contains(strings.TrimLeft(base, "."), ".")
}

func (sh *interpreter) move(transfers []fileTransfer) {
	for _, r := range transfers {
		sh.edit(edit.Edit{Path: r.from, MoveTo: r.to})
	}
}

func (sh *interpreter) copy(transfers []fileTransfer) {
	for _, r := range transfers {
		sh.edit(edit.Edit{Path: r.to})
	}
}

func (sh *interpreter) git(args []word) {
	if len(args) < 2 {
		return
	}
	switch rest := args[1:]; args[0].text {
	case "-C":
		sh.subshell(func() {
			sh.cd(rest[:1])
			sh.git(rest[1:])
		})
	case "mv":
		sh.move(parseTransfers(rest))
	case "rm":
		in := optionSpec{long: []string{"pathspec-from-file"}}.parse(rest)
		if !in.has("cached", "n", "dry-run") {
			in.operands = slices.DeleteFunc(in.operands, isPathspec)
			sh.remove(in)
		}
	}
}

// isPathspec reports whether git would take a word for more than a path.
func isPathspec(w word) bool {
	return strings.ContainsAny(w.text, "*?[") || strings.HasPrefix(w.text, ":")
}

func (sh *interpreter) applyPatch(args []word, text *string) {
	if len(args) > 0 {
		text = &args[0].text
	}
	if text == nil {
		return
	}
	for _, e := range patch.Parse(*text) {
		sh.edit(e)
	}
}
