package internal_test

import (
	"go/parser"
	"go/token"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// A graph holds each package's imports on all systems, leaving out tests. A
// package under internal goes by its path from here, after "./".
type graph map[string][]string

func readGraph(t *testing.T) graph {
	t.Helper()
	g := make(graph)
	err := filepath.WalkDir(".", func(file string, entry fs.DirEntry, err error) error {
		switch {
		case err == nil && entry.Name() == "testdata":
			return fs.SkipDir
		case err != nil || !strings.HasSuffix(file, ".go") || strings.HasSuffix(file, "_test.go"):
			return err
		}
		parsed, err := parser.ParseFile(token.NewFileSet(), file, nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		from := "./" + path.Dir(filepath.ToSlash(file))
		for _, spec := range parsed.Imports {
			to := strings.Replace(strings.Trim(spec.Path.Value, `"`), "huddle/internal/", "./", 1)
			if !slices.Contains(g[from], to) {
				g[from] = append(g[from], to)
			}
		}
		return nil
	})
	if err != nil || len(g["./team"]) == 0 {
		t.Fatalf("read the packages: %v", err)
	}
	return g
}

// within reports whether a package matches one of some patterns, which are separated by
// spaces. As for the go command, "/..." at a pattern's end takes in all below it too.
func within(pkg, patterns string) bool {
	return slices.ContainsFunc(strings.Fields(patterns), func(pattern string) bool {
		root, tree := strings.CutSuffix(pattern, "/...")
		return pkg == root || tree && strings.HasPrefix(pkg, root+"/")
	})
}

func TestPurePackagesImportOnlyPureOnes(t *testing.T) {
	const (
		pure      = "./team/... ./conflict/... ./mask ./shorten ./fault ./cache ./layered ./lazy"
		libraries = "github.com/blevesearch/snowballstem/... github.com/bmatcuk/doublestar/... " +
			"github.com/hashicorp/golang-lru/... github.com/segmentio/encoding/json golang.org/x/text/..."
		impure = "os/... net/... syscall database/... log/... io/fs io/ioutil path/filepath crypto/rand " +
			"math/rand/... plugin unsafe"
	)
	for from, imports := range readGraph(t) {
		for _, to := range imports {
			first, _, _ := strings.Cut(to, "/")
			standard := first != "huddle" && !strings.Contains(first, ".")
			allowed := within(to, pure+" "+libraries) || standard && !within(to, impure)
			if within(from, pure) && !allowed {
				t.Errorf("%s imports %s: the rules do no I/O, and know no protocol or driver", from, to)
			}
		}
	}
}

// An importRule forbids the packages in from, but for those in except, to import those in to.
type importRule struct{ why, from, except, to string }

func importRules() []importRule {
	const (
		all    = "./..."
		store  = "./hub/store"
		wiring = "./cli/... ./daemon/..."
	)
	return []importRule{
		{
			why: "a leaf knows nothing of its users",
			from: "./team/match ./team/target ./conflict/merge ./conflict/generated ./conflict/outline " +
				"./conflict/symbols ./mask ./shorten ./fault ./cache",
			to: "./team ./conflict",
		},
		{
			why:  "the store knows nouns, and runs nothing",
			from: store,
			to:   "./hub ./hub/intermediary/... ./station/... ./playbook/... ./config ./server/... ./bridge/peer/...",
		},
		{
			why:  "a hub may be far from any checkout, and knows no protocol",
			from: "./hub",
			to:   "./station/... ./playbook/... ./repo ./config net/http ./server/...",
		},
		{
			why:  "a station reaches the hub as it would a remote one",
			from: "./station/...",
			to:   store + " ./hub/cluster",
		},
		{why: "the bridge only carries", from: "./bridge/...", to: "./playbook/..."},
		{why: "the playbook needs no server", from: "./playbook/...", except: "./playbook/connect", to: "./hub/..."},
		{why: "an adapter only translates", from: "./server/...", to: store},
		{why: "commands are the top", from: all, except: "./cli/...", to: "./cli/..."},
		{why: "the parts do not know how they are wired", from: all, except: wiring, to: wiring},
		{
			why:    "only the store knows a driver",
			from:   all,
			except: store,
			to:     "database/... modernc.org/... github.com/jackc/...",
		},
		{why: "a cache is bounded by bytes", from: all, except: "./cache", to: "github.com/hashicorp/golang-lru/..."},
		{why: "there is one retry helper", from: all, except: "./retry", to: "github.com/cenkalti/..."},
		{why: "only the command line parses flags", from: all, except: "./cli", to: "github.com/spf13/..."},
		{why: "the product is whole without the demo", from: all, except: "./cli ./cli/demo/...", to: "./cli/demo/..."},
		{
			why:  "the demo reaches the hub only as its users do",
			from: "./cli/demo/...",
			to:   "./hub ./hub/store ./team ./station/... ./daemon/... ./server/api",
		},
		{
			why:    "every hook waits for the initialisation of these, so they stay in one place",
			from:   all,
			except: "./hub/trace",
			to:     "go.opentelemetry.io/... github.com/Arize-ai/... google.golang.org/protobuf/...",
		},
		{
			why:  "it links gRPC",
			from: all,
			to:   "google.golang.org/grpc/... github.com/a2aproject/a2a-go/v2/a2acompat/...",
		},
		{why: "test support stays out of the binary", from: all, to: "./testbed/... testing/..."},
	}
}

func TestImportsPointInwards(t *testing.T) {
	for from, imports := range readGraph(t) {
		if within(from, "./testbed/...") || strings.HasSuffix(from, "test") { // test support may reach anywhere
			continue
		}
		for _, to := range imports {
			for _, rule := range importRules() {
				if within(from, rule.from) && !within(from, rule.except) && within(to, rule.to) {
					t.Errorf("%s imports %s: %s", from, to, rule.why)
				}
			}
		}
	}
}

func TestPeersDoNotImportEachOther(t *testing.T) {
	isPeer := func(pkg string) bool {
		shared := within(pkg, "./bridge/peer/child ./bridge/peer/peerkit ./bridge/peer/peertest")
		return within(pkg, "./bridge/peer/...") && !shared
	}
	for from, imports := range readGraph(t) {
		if from != "./bridge" && !isPeer(from) {
			continue
		}
		if i := slices.IndexFunc(imports, isPeer); i >= 0 {
			t.Errorf("%s imports %s: a peer imports the bridge's contract, and nothing there imports a peer", from,
				imports[i])
		}
	}
}

func TestOnlyTheListImportsAClient(t *testing.T) {
	const list = "./station/client/clients"
	isClient := func(pkg string) bool {
		return within(pkg, "./station/client/...") && !within(pkg, "./station/client "+list)
	}
	for from, imports := range readGraph(t) {
		if i := slices.IndexFunc(imports, isClient); i >= 0 && from != list {
			t.Errorf("%s imports %s: ask for a client's capabilities instead of naming it", from, imports[i])
		}
	}
}
