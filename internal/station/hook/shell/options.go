package shell

import (
	"slices"
	"strings"
)

// An optionSpec says which of a program's options take a value.
type optionSpec struct {
	valued   string   // letters whose value follows, in the same word or the next
	attached string   // letters whose value, if any, is the rest of the word
	long     []string // long options whose value may be the next word
}

// An invocation is a program's arguments, sorted as getopt would.
type invocation struct {
	options  []string // without dashes or values
	operands []word
}

func (spec optionSpec) parse(args []word) invocation {
	var in invocation
	for i := 0; i < len(args); i++ {
		switch text := args[i].text; {
		case text == "--":
			in.operands = append(in.operands, args[i+1:]...)
			return in
		case strings.HasPrefix(text, "--"):
			name, _, hasValue := strings.Cut(text[2:], "=")
			in.options = append(in.options, name)
			if !hasValue && slices.Contains(spec.long, name) {
				i++
			}
		case strings.HasPrefix(text, "-") && text != "-":
			letters, takesNext := spec.cluster(text[1:])
			in.options = append(in.options, letters...)
			if takesNext {
				i++
			}
		default:
			in.operands = append(in.operands, args[i])
		}
	}
	return in
}

// cluster splits a run of short options, such as the "ne" of "-ne".
func (spec optionSpec) cluster(text string) (letters []string, takesNext bool) {
	for i := range len(text) {
		letter := text[i : i+1]
		letters = append(letters, letter)
		if strings.Contains(spec.valued+spec.attached, letter) {
			return letters, i == len(text)-1 && strings.Contains(spec.valued, letter)
		}
	}
	return letters, false
}

// has reports whether any of the options was given.
func (in invocation) has(options ...string) bool {
	return slices.ContainsFunc(in.options, func(o string) bool { return slices.Contains(options, o) })
}

// files returns the operands of an interpreter such as sed, whose first operand
// is its script unless one of the options gave that.
func (in invocation) files(scriptOptions ...string) []word {
	files := in.operands
	if len(files) == 0 || in.has(scriptOptions...) {
		return files
	}
	if !files[0].known && len(files) > 1 {
		return files[len(files)-1:] // that may have been options, with the script still to come
	}
	return files[1:]
}
