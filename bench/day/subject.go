package main

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
)

// A subject is a real function of the project, which a task is about.
type subject struct {
	file, tests string // its file, and the file of tests beside that
	pkg, name   string
	signature   string // its first line
	condition   string // the first line of one of its if statements, which the file has only once
}

// chooseSubjects picks functions from different files of the project in a folder.
func chooseSubjects(root string, seed uint64, count int) ([]subject, error) {
	project := os.DirFS(root)
	var found []subject
	err := fs.WalkDir(project, ".", func(name string, _ fs.DirEntry, err error) error {
		stem, isTest := strings.CutSuffix(name, "_test.go")
		if isTest && !strings.Contains(name, "testdata/") {
			if s, ok := subjectIn(project, stem+".go"); ok {
				s.tests = name
				found = append(found, s)
			}
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	random := rand.New(rand.NewPCG(seed, 0)) //nolint:gosec // the choice must be repeatable
	random.Shuffle(len(found), func(i, j int) { found[i], found[j] = found[j], found[i] })
	var chosen []subject
	for _, s := range found {
		similar := func(other subject) bool { return other.file == s.file || other.name == s.name }
		if !slices.ContainsFunc(chosen, similar) {
			chosen = append(chosen, s)
		}
		if len(chosen) == count {
			return chosen, nil
		}
	}
	return nil, fmt.Errorf("the day needs %d Go files with tests beside them, and found %d", count, len(chosen))
}

// subjectIn returns the first function of a file that has all the parts which the story changes.
func subjectIn(project fs.FS, name string) (subject, bool) {
	content, err := fs.ReadFile(project, name)
	text := string(content)
	if err != nil || !strings.Contains(text, importBlock) {
		return subject{}, false
	}
	positions := token.NewFileSet()
	file, err := parser.ParseFile(positions, name, content, 0)
	if err != nil {
		return subject{}, false
	}
	lines := strings.Split(text, "\n")
	for _, decl := range file.Decls {
		fn, ok := decl.(*ast.FuncDecl)
		if !ok || fn.Body == nil || fn.Type.Params.NumFields() == 0 {
			continue
		}
		first := positions.Position(fn.Pos()).Line
		if positions.Position(fn.Body.Lbrace).Line != first {
			continue
		}
		for _, statement := range fn.Body.List {
			const minDistance = 4 // so that git keeps changes to it apart from those to the signature
			number := positions.Position(statement.Pos()).Line
			line := lines[number-1]
			test, isIf := statement.(*ast.IfStmt)
			plain := isIf && test.Init == nil && strings.HasSuffix(line, " {")
			if plain && number-first >= minDistance && strings.Count(text, line) == 1 {
				return subject{
					file: name, pkg: file.Name.Name, name: fn.Name.Name,
					signature: lines[first-1], condition: line,
				}, true
			}
		}
	}
	return subject{}, false
}
