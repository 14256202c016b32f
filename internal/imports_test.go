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
			if to := strings.Replace(strings.Trim(spec.Path.Value, `"`), "huddle/internal/", "./", 1); !slices.Contains(g[from], to) {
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

// within reports whether a package is at or under one of the roots, which are
// separated by spaces.
func within(pkg, roots string) bool {
	return slices.ContainsFunc(strings.Fields(roots), func(root string) bool { return pkg == root || strings.HasPrefix(pkg, root+"/") })
}

func TestPurePackagesImportOnlyPureOnes(t *testing.T) {
	const (
		pure      = "./team ./match ./merge ./conflict ./target ./mask ./generated ./shorten ./fault ./cache"
		libraries = "github.com/blevesearch/snowballstem github.com/bmatcuk/doublestar github.com/hashicorp/golang-lru " +
			"github.com/segmentio/encoding/json golang.org/x/text"
		impure = "os net syscall database log io/fs io/ioutil path/filepath crypto/rand math/rand plugin unsafe"
	)
	for from, imports := range readGraph(t) {
		for _, to := range imports {
			first, _, _ := strings.Cut(to, "/")
			standard := first != "huddle" && !strings.Contains(first, ".")
			if within(from, pure) && !within(to, pure+" "+libraries) && (!standard || within(to, impure)) {
				t.Errorf("%s imports %s: the rules do no I/O, and know no protocol or driver", from, to)
			}
		}
	}
}

const peers = "./bridge/claude ./bridge/codex ./bridge/acp ./bridge/a2a ./bridge/openclaw ./bridge/live ./bridge/forward"

func TestImportsPointInwards(t *testing.T) {
	const (
		adapters = "./server"
		wiring   = "./cli ./daemon ./instance"
	)
	rules := []struct{ from, except, to, why string }{
		{"./match ./merge ./mask ./target ./generated ./shorten ./fault ./cache", "", "./team ./conflict", "a leaf knows nothing of its users"},
		{"./store", "", "./hub ./station ./intermediary ./playbook ./config " + adapters + " " + peers, "the store knows nouns, and runs nothing"},
		{"./hub", "", "./station ./playbook ./repo ./config net/http " + adapters, "a hub may be far from any checkout, and knows no protocol"},
		{"./station", "", "./store", "a station reaches the hub as it would a remote one"},
		{"./link", "", "./store ./cluster " + wiring, "a link reaches its hub over the network"},
		{"./bridge", "", "./playbook", "the bridge only carries"},
		{"./playbook", "", "./store ./hub", "the playbook needs no server"},
		{adapters, "", "./store", "an adapter only translates"},
		{".", "./cli", "./cli", "commands are the top"},
		{"./hub ./store ./station ./bridge ./intermediary ./playbook ./config " + adapters, "", wiring, "the parts do not know how they are wired"},
		{".", "./store", "database/sql modernc.org github.com/jackc", "only the store knows a driver"},
		{".", "./cache", "github.com/hashicorp/golang-lru", "a cache is bounded by bytes, not by entries"},
		{".", "./cli", "github.com/spf13", "only the command line parses flags"},
		{".", "./cli ./demo", "./demo", "the product is whole without the demo"},
		{"./demo", "", "./hub ./store ./team ./station ./daemon ./instance ./server/api", "the demo reaches the hub only as its users do"},
		{".", "", "./testbed testing", "test support stays out of the binary"},
	}
	for from, imports := range readGraph(t) {
		if within(from, "./testbed") || strings.HasSuffix(from, "test") { // test support may reach anywhere
			continue
		}
		for _, to := range imports {
			for _, rule := range rules {
				if within(from, rule.from) && !within(from, rule.except) && within(to, rule.to) {
					t.Errorf("%s imports %s: %s", from, to, rule.why)
				}
			}
		}
	}
}

func TestHeavySDKsStayBehindTheirPackages(t *testing.T) {
	homes := map[string]string{
		"go.opentelemetry.io github.com/Arize-ai google.golang.org/protobuf": "./trace",
		"google.golang.org/grpc github.com/a2aproject/a2a-go/v2/a2acompat":   "",
	}
	for from, imports := range readGraph(t) {
		for sdks, home := range homes {
			for _, to := range imports {
				if within(to, sdks) && !within(from, home) {
					t.Errorf("%s imports %s, whose initialisation every hook waits for: it belongs only in %q", from, to, home)
				}
			}
		}
	}
}

func TestPeersDoNotImportEachOther(t *testing.T) {
	for from, imports := range readGraph(t) {
		for peer := range strings.FieldsSeq(peers) {
			if (from == "./bridge" || within(from, peers)) && !within(from, peer) && slices.ContainsFunc(imports, func(to string) bool { return within(to, peer) }) {
				t.Errorf("%s imports %s: a peer imports the bridge's contract, and nothing in the bridge imports a peer", from, peer)
			}
		}
	}
}
