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
	options  []option
	operands []word
	dashes   int // how many operands come before "--", or -1 if there is none
}

// An option is one short or long option.
type option struct {
	name  string // without dashes
	value *word  // nil if it has none
}

func (spec optionSpec) parse(args []word) invocation {
	in := invocation{dashes: -1}
	for i := 0; i < len(args); i++ {
		takesNext := false
		switch text := args[i].text; {
		case text == "--":
			in.dashes = len(in.operands)
			in.operands = append(in.operands, args[i+1:]...)
			return in
		case strings.HasPrefix(text, "--"):
			name, value, hasValue := strings.Cut(text[2:], "=")
			o := option{name: name}
			if hasValue {
				o.value = &word{text: value, known: args[i].known}
			}
			in.options = append(in.options, o)
			takesNext = !hasValue && slices.Contains(spec.long, name)
		case strings.HasPrefix(text, "-") && text != "-":
			var letters []option
			letters, takesNext = spec.cluster(args[i])
			in.options = append(in.options, letters...)
		default:
			in.operands = append(in.operands, args[i])
		}
		if takesNext && i+1 < len(args) {
			i++
			in.options[len(in.options)-1].value = &args[i]
		}
	}
	return in
}

// cluster splits a run of short options, such as "-ne".
func (spec optionSpec) cluster(w word) (letters []option, takesNext bool) {
	for i := 1; i < len(w.text); i++ {
		o := option{name: w.text[i : i+1]}
		if !strings.Contains(spec.valued+spec.attached, o.name) {
			letters = append(letters, o)
			continue
		}
		if rest := w.text[i+1:]; rest != "" {
			o.value = &word{text: rest, known: w.known}
		}
		return append(letters, o), o.value == nil && strings.Contains(spec.valued, o.name)
	}
	return letters, false
}

// has reports whether any of the options was given.
func (in invocation) has(names ...string) bool {
	return slices.ContainsFunc(in.options, func(o option) bool { return slices.Contains(names, o.name) })
}

// values returns the values that were given to any of the options.
func (in invocation) values(names ...string) (values []string) {
	for _, o := range in.options {
		if o.value != nil && slices.Contains(names, o.name) {
			values = append(values, o.value.text)
		}
	}
	return values
}

// value returns the last of [invocation.values], or "".
func (in invocation) value(names ...string) string {
	values := in.values(names...)
	if len(values) == 0 {
		return ""
	}
	return values[len(values)-1]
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
