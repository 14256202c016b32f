// Package manual reads Huddle's own docs, so that tests can check them against the code.
package manual

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// A Page is one markdown file.
type Page struct{ Path, Text string }

// Path returns where a page of docs/ is, from the folder of any package's tests.
func Path(tb testing.TB, name string) string {
	tb.Helper()
	const deepest = 10
	dir := "."
	for range deepest {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return filepath.Join(dir, "docs", name)
		}
		dir = filepath.Join(dir, "..")
	}
	tb.Fatal("the test does not run within the module")
	return ""
}

// Pages returns the pages in docs/, and those at the top of the repository.
func Pages(tb testing.TB) (pages []Page) {
	tb.Helper()
	for _, pattern := range []string{"*.md", "../*.md"} {
		paths, _ := filepath.Glob(Path(tb, pattern)) // the patterns are valid
		for _, path := range paths {
			pages = append(pages, Page{path, read(tb, path)})
		}
	}
	return pages
}

// Table returns the cells of the first table after a heading of a page, without the table's own headings.
func Table(tb testing.TB, page, heading string) (rows [][]string) {
	tb.Helper()
	table := regexp.MustCompile(`(?ms)^#+ ` + regexp.QuoteMeta(heading) + `$.*?^\|[-:|]+\|\n((?:\|[^\n]*\n)+)`)
	found := table.FindStringSubmatch(read(tb, Path(tb, page)))
	if found == nil {
		tb.Fatalf("%s has no table under %q", page, heading)
	}
	for line := range strings.Lines(found[1]) {
		cells := strings.Split(strings.Trim(line, "|\n"), "|")
		for i, cell := range cells {
			cells[i] = strings.TrimSpace(cell)
		}
		rows = append(rows, cells)
	}
	return rows
}

// Code returns the spans of some markdown that are in backticks.
func Code(markdown string) (spans []string) {
	for _, span := range regexp.MustCompile("`([^`]+)`").FindAllStringSubmatch(markdown, -1) {
		spans = append(spans, span[1])
	}
	return spans
}

func read(tb testing.TB, path string) string {
	tb.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		tb.Fatal(err)
	}
	return string(text)
}
