package symbols_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"huddle/internal/conflict/symbols"
)

// samples returns the files of testdata by name, without the ".txt" that keeps tools from reading them as code.
func samples(t *testing.T) map[string]string {
	t.Helper()
	paths, err := filepath.Glob("testdata/*.txt")
	if err != nil || len(paths) == 0 {
		t.Fatal("no samples", err)
	}
	all := map[string]string{}
	for _, path := range paths {
		content, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		all[strings.TrimSuffix(filepath.Base(path), ".txt")] = string(content)
	}
	return all
}

func scan(t *testing.T, name, source string) *symbols.File {
	t.Helper()
	f, ok := symbols.Scan(symbols.LanguageOf(name), source)
	if !ok {
		t.Fatalf("%s cannot be scanned", name)
	}
	return f
}

// describe words a definition as the samples' comments do: OWNER.NAME/MIN-MAX.
func describe(d symbols.Definition) string {
	parts := []string{strings.TrimPrefix(d.Owner+"."+d.Name, ".")}
	for _, a := range d.Arities {
		parts = append(parts, strings.Replace(fmt.Sprintf("%d-%d", a.Min, a.Max), fmt.Sprint(symbols.Unlimited), "", 1))
	}
	return fmt.Sprint(d.Line, " ", strings.Join(parts, "/"))
}

// Each definition in a sample has a comment on its line, such as "defines T.run/1-2".
func TestDefinitions(t *testing.T) {
	comment := regexp.MustCompile(`defines (\S+)`)
	for name, source := range samples(t) {
		var want, got []string
		for i, line := range strings.Split(source, "\n") {
			for _, match := range comment.FindAllStringSubmatch(line, -1) {
				want = append(want, fmt.Sprint(i+1, " ", match[1]))
			}
		}
		for _, d := range scan(t, name, "\ufeff"+strings.ReplaceAll(source, "\n", "\r\n")).Definitions {
			got = append(got, describe(d))
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

// In a sample, every word that starts with "used" is a use, and none that starts with "unused" is.
func TestUses(t *testing.T) {
	word := regexp.MustCompile(`\b[uU]sed\w*`)
	for name, source := range samples(t) {
		var got []string
		for _, u := range scan(t, name, source).Uses {
			lower := strings.ToLower(u.Name)
			if strings.HasPrefix(lower, "used") || strings.HasPrefix(lower, "unused") {
				got = append(got, u.Name)
			}
		}
		want := word.FindAllString(source, -1)
		if diff := cmp.Diff(slices.Sorted(slices.Values(want)), slices.Sorted(slices.Values(got))); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestArgumentsAreCountedOnlyWhereThatIsSure(t *testing.T) {
	const unknown = -1
	for _, c := range []struct {
		file, call string
		want       int16
	}{
		{"a.go", `f()`, 0},
		{"a.go", "f(\n\t\"a, b\",\n\t[]int{1, 2},\n)", 2},
		{"a.go", `f(g())`, unknown},
		{"a.go", `f(a, rest...)`, unknown},
		{"a.go", `f`, unknown},
		{"a.py", `f(1, b=(2, 3))`, 2},
		{"a.py", `f(**options)`, unknown},
		{"a.py", `f(lambda a, b: 1)`, unknown},
		{"a.ts", `f((a, b) => 1, 2)`, 2},
		{"a.ts", `f(new Map<A, B>())`, unknown},
		{"a.rs", `f(|a, b| 1)`, unknown},
		{"a.rb", `f(1, a: 2, b: 3)`, unknown},
		{"a.rb", `f 1, 2`, unknown},
	} {
		uses := scan(t, c.file, "x = "+c.call).Uses
		i := slices.IndexFunc(uses, func(u symbols.Use) bool { return u.Name == "f" })
		if i < 0 || uses[i].Arguments != c.want {
			t.Errorf("%s in %s has the uses %+v; want %d arguments", c.call, c.file, uses, c.want)
		}
	}
}

// An agent's file can be in any state, and a panic would end the hub.
func TestDamagedSourcesAreScannedOrRefused(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	piece := regexp.MustCompile(`\w+|\s+|\W`)
	all := samples(t)
	for _, name := range slices.Sorted(maps.Keys(all)) {
		pieces := piece.FindAllString(all[name], -1)
		for range rounds {
			source := damage(random, pieces)
			f, ok := symbols.Scan(symbols.LanguageOf(name), source)
			if !ok {
				continue
			}
			in := symbols.Source{File: f, Path: "src/" + name}
			for _, d := range f.Definitions {
				if !strings.Contains(f.Line(d.Line), d.Name) {
					t.Fatalf("%s is not on line %d of:\n%s", d.Name, d.Line, source)
				}
			}
			for _, u := range f.Uses {
				symbols.NewMatcher(in, &symbols.Definition{Name: u.Name, Owner: "T"}, in).Match(u)
				symbols.NewMatcher(in, &symbols.Definition{Name: u.Name}, in).Match(u)
			}
		}
	}
}

const rounds = 500

// damage returns a part of a text, with a few of its pieces dropped or replaced by others.
func damage(random *rand.Rand, pieces []string) string {
	start := random.IntN(len(pieces)) * random.IntN(2)
	part := slices.Clone(pieces[start : len(pieces)-random.IntN(len(pieces)-start)*random.IntN(2)])
	for range random.IntN(40) {
		i := random.IntN(len(part))
		other := pieces[random.IntN(len(pieces))]
		if !strings.ContainsAny(part[i]+other, "()[]{}") || random.IntN(20) == 0 {
			part[i] = other[:len(other)*random.IntN(2)]
		}
	}
	return strings.Join(part, "")
}
