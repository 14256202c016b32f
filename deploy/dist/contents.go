package main

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A file is one entry of an archive.
type file struct {
	name string
	mode fs.FileMode
	data []byte
}

// contents returns the program, its manual, and the notices of what it links.
func (p platform) contents(ctx context.Context, program string) ([]file, error) {
	binary, err := os.ReadFile(program)
	if err != nil {
		return nil, err
	}
	notices, err := p.notices(ctx)
	if err != nil {
		return nil, err
	}
	files := []file{{filepath.Base(program), 0o755, binary}, {"NOTICES", 0o644, notices}}
	manual, _ := fs.Glob(os.DirFS("."), "docs/*") // the pattern is valid
	for _, name := range append([]string{"README.md", "AGENTS.md", "LICENSE", "deploy/huddle.service"}, manual...) {
		data, err := os.ReadFile(name)
		if err != nil {
			return nil, err
		}
		files = append(files, file{name, 0o644, data})
	}
	return files, nil
}

// notices joins the licences of the modules in the binary, which ask to travel with it.
func (p platform) notices(ctx context.Context) (text []byte, err error) {
	list, err := p.goCommand(ctx, "list", "-deps", "-f",
		"{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}{{end}}{{else}}Go {{.Root}}{{end}}", "./cmd/huddle")
	if err != nil {
		return nil, err
	}
	for _, line := range slices.Compact(slices.Sorted(strings.Lines(list))) {
		module, dir, _ := strings.Cut(strings.TrimSpace(line), " ")
		entries, err := os.ReadDir(dir)
		if err != nil {
			return nil, err
		}
		for _, entry := range slices.DeleteFunc(entries, func(e fs.DirEntry) bool { return !isNotice(e) }) {
			data, err := os.ReadFile(filepath.Join(dir, entry.Name()))
			if err != nil {
				return nil, err
			}
			text = fmt.Appendf(text, "==== %s: %s\n\n%s\n", module, entry.Name(), data)
		}
	}
	return text, nil
}

func isNotice(e fs.DirEntry) bool {
	name := strings.ToUpper(e.Name())
	return !e.IsDir() &&
		slices.ContainsFunc([]string{"LICEN", "COPYING", "NOTICE"},
			func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}
