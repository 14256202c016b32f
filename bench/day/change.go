package main

import (
	"fmt"
	"strings"
)

const (
	importBlock = "import (\n"
	unreleased  = "## Unreleased\n\n"
)

// A change is one edit of a file.
type change struct {
	file  string
	what  string // completes "the agent …"
	apply func(text string) string
}

func replace(file, what, old, with string) change {
	return change{file, what, func(text string) string { return strings.Replace(text, old, with, 1) }}
}

func appendTo(file, what, lines string) change {
	return change{file, what, func(text string) string { return text + "\n" + lines }}
}

func logChange(entry string) change {
	return replace(changelog, "adds an entry", unreleased, unreleased+"- "+entry+"\n")
}

func (s subject) addImport(path string) change {
	return replace(s.file, "adds an import", importBlock, fmt.Sprintf("%s\t%q\n", importBlock, path))
}

func (s subject) addTest(name string) change {
	const test = "func Test%[1]s(t *testing.T) {\n\tif err := check%[1]s(t.Context()); err != nil {\n" +
		"\t\tt.Fatalf(\"%[1]s: %%v\", err)\n\t}\n}\n"
	return appendTo(s.tests, "appends a test", fmt.Sprintf(test, name))
}

func (s subject) addHelper(name, result string) change {
	const helper = "// %[1]s is used by %[2]s.\nfunc %[1]s() bool {\n\treturn %[3]s\n}\n"
	return appendTo(s.file, "appends a function", fmt.Sprintf(helper, name, s.name, result))
}

// addParameter gives the function another first parameter.
func (s subject) addParameter(parameter string) change {
	at := strings.Index(s.signature, " "+s.name) + len(" "+s.name)
	at += strings.Index(s.signature[at:], "(") + 1
	return replace(s.file, "adds a parameter to "+s.name, s.signature, s.signature[:at]+parameter+", "+s.signature[at:])
}

// setCondition rewrites the function's if statement.
func (s subject) setCondition(condition string) change {
	return replace(s.file, "rewrites a condition of "+s.name, s.condition, "\tif "+condition+" {")
}

// addFirstStatement inserts a statement at the top of the function.
func (s subject) addFirstStatement(statement string) change {
	return replace(s.file, "adds a statement to "+s.name, s.signature+"\n", s.signature+"\n\t"+statement+"\n")
}

// replacement returns the arguments of an Edit that turns one text into another: the lines that differ,
// and enough of those around them to occur only once.
func replacement(before, after string) (old, with string) {
	a := strings.SplitAfter(before, "\n")
	b := strings.SplitAfter(after, "\n")
	shortest := min(len(a), len(b))
	head, tail := 0, 0
	for head < shortest && a[head] == b[head] {
		head++
	}
	for head+tail < shortest && a[len(a)-1-tail] == b[len(b)-1-tail] {
		tail++
	}
	for {
		old = strings.Join(a[head:len(a)-tail], "")
		if old != "" && strings.Count(before, old) == 1 {
			return old, strings.Join(b[head:len(b)-tail], "")
		}
		head = max(head-1, 0)
		tail = max(tail-1, 0)
	}
}
