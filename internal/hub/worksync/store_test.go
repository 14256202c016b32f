package worksync_test

import (
	"crypto/sha1"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"huddle/internal/conflict"
	"huddle/internal/fault"
	"huddle/internal/hub/worksync"
)

var commit = conflict.Commit(strings.Repeat("c", 40))

// work returns the work of a checkout whose files "f0", "f1"… hold the texts.
func work(checkout string, revision int64, texts ...string) worksync.SharedWork {
	p := worksync.SharedWork{
		Manifest: &worksync.Manifest{
			Checkout: checkout,
			Name:     "main",
			Revision: revision,
			Anchor:   commit,
			Fork:     commit,
		},
		Contents: worksync.Contents{},
	}
	for i, text := range texts {
		id := conflict.ID(fmt.Sprintf("%x", sha1.Sum(fmt.Appendf(nil, "blob %d\x00%s", len(text), text))))
		p.Contents[id] = []byte(text)
		file := conflict.File{Version: conflict.Version{ID: id, Mode: conflict.Regular}}
		p.Manifest.Files = append(p.Manifest.Files, worksync.File{Path: fmt.Sprint("f", i), Now: file})
	}
	slices.SortFunc(p.Manifest.Files, func(a, b worksync.File) int { return strings.Compare(a.Path, b.Path) })
	return p
}

// A station publishes and follows through JSON, and counts the contents that pass.
type station struct {
	*testing.T
	worksync.Publisher
	worksync.Mirror
	feed          *worksync.Feed
	up, down      int
	bytes         int // sent and received
	updates, news *worksync.Encoder
}

func wire[T any](s *station, in T) (out T) {
	s.Helper()
	data, err := json.Marshal(in)
	must(s.T, err)
	s.bytes += len(data)
	must(s.T, json.Unmarshal(data, &out))
	return out
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func connect(t *testing.T, e *worksync.Store, team, member string) *station {
	t.Helper()
	s := &station{T: t, updates: new(worksync.Encoder)}
	s.reconnect(e, team, worksync.Source{Member: member, Repository: "clone"})
	return s
}

func (s *station) reconnect(e *worksync.Store, team string, source worksync.Source) {
	s.Publisher = worksync.Publisher{Source: source, Send: func(u worksync.Update) ([]conflict.ID, error) {
		s.up += len(u.Contents)
		return s.updates.Publish(u, func(u worksync.Update) ([]conflict.ID, error) {
			return e.Publish(team, wire(s, u))
		})
	}}
	s.news = new(worksync.Encoder)
	var err error
	s.feed, err = e.Subscribe(team, wire(s, s.Subscribe(source)))
	must(s.T, err)
}

func (s *station) publish(works ...worksync.SharedWork) { must(s.T, s.Publish(works)) }

func (s *station) catchUp() map[worksync.Key]worksync.SharedWork {
	round, _ := s.feed.Round()
	for _, news := range round {
		s.down += len(news.Contents)
		must(s.T, s.Apply(wire(s, s.news.News(news))))
	}
	return s.Works()
}

// TestMirrorsFollowWhatIsPublished has stations edit, withdraw, lag and reconnect at
// random, to a hub that sometimes restarts.
func TestMirrorsFollowWhatIsPublished(t *testing.T) {
	for seed := range uint64(20) {
		rng, e := rand.New(rand.NewPCG(seed, 0)), new(worksync.Store)
		var stations []*station
		for _, member := range []string{"", "bob", "carol"} {
			stations = append(stations, connect(t, e, "shop", member))
		}
		truth := map[worksync.Key]worksync.SharedWork{}
		text := func() string { return strings.Repeat("a line that is long enough to patch\n", rng.IntN(5)) }
		publish := func(s *station) {
			own := maps.Clone(truth)
			maps.DeleteFunc(own, func(k worksync.Key, _ worksync.SharedWork) bool { return k.Source != s.Source })
			s.publish(slices.Collect(maps.Values(own))...)
		}
		for step := range int64(60) {
			s := stations[rng.IntN(len(stations))]
			k := worksync.Key{Source: s.Source, Checkout: fmt.Sprint("w", rng.IntN(2))}
			switch roll := rng.IntN(20); {
			case roll == 0:
				e = new(worksync.Store)
				for _, s := range stations {
					s.reconnect(e, "shop", s.Source)
					publish(s)
				}
			case roll < 3:
				s.reconnect(e, "shop", s.Source)
			case roll < 5:
				delete(truth, k)
			case roll < 14:
				truth[k] = work(k.Checkout, step+1, []string{text(), text(), text()}[:rng.IntN(4)]...)
				truth[k].Manifest.Withheld = []string{"w0", "w1"}[rng.IntN(3):]
				truth[k].Manifest.Commits = []conflict.Commit{commit}[rng.IntN(2):]
			default:
				want := maps.Clone(truth)
				maps.DeleteFunc(want, func(k worksync.Key, _ worksync.SharedWork) bool { return k.Source == s.Source })
				if diff := cmp.Diff(want, s.catchUp(), cmpopts.EquateEmpty()); diff != "" {
					t.Fatalf("seed %d, step %d (-published +mirrored):\n%s", seed, step, diff)
				}
			}
			publish(s)
		}
	}
}

func TestEachContentCrossesOnce(t *testing.T) {
	e := new(worksync.Store)
	alice, bob := connect(t, e, "shop", "alice"), connect(t, e, "shop", "bob")
	alice.publish(work("w", 1, "one", "two"))
	bob.catchUp()
	alice.publish(work("w", 2, "one", "three"))
	bob.catchUp()
	alice.reconnect(e, "shop", alice.Source)
	alice.publish(work("w", 2, "one", "three"))
	bob.reconnect(e, "shop", bob.Source)
	bob.catchUp()
	bob.publish(work("w", 1, "one"))
	if alice.up != 3 || bob.down != 3 || bob.up != 0 {
		t.Errorf("alice sent %d contents, and bob got %d and sent %d; want 3, 3 and 0", alice.up, bob.down, bob.up)
	}
}

func TestWorkStaysWithinItsTeam(t *testing.T) {
	e, p := new(worksync.Store), work("w", 1, "ours")
	connect(t, e, "shop", "alice").publish(p)
	if got := connect(t, e, "bank", "bob").catchUp(); len(got) > 0 {
		t.Errorf("another team sees %v", got)
	}
	missing, err := e.Publish("bank", worksync.Update{Source: worksync.Source{Repository: "r"}, Manifest: p.Manifest})
	if len(missing) != 1 || err != nil {
		t.Errorf("naming another team's content by its hash gave %v, %v; want it to be missing", missing, err)
	}
}

func TestOfflineWorkIsKeptForADay(t *testing.T) {
	e := new(worksync.Store)
	alice, bob := connect(t, e, "shop", "alice"), connect(t, e, "shop", "bob")
	alice.publish(work("w", 1, "a"))
	bob.publish(work("w", 1, "b"))
	alice.feed.Close()
	if e.Sweep(time.Now().Add(worksync.OfflineRetention / 2)); len(bob.catchUp()) != 1 {
		t.Error("alice's work went with her")
	}
	if e.Sweep(time.Now().Add(2 * worksync.OfflineRetention)); len(bob.catchUp()) != 0 {
		t.Error("alice's work stays for ever")
	}
	if got := connect(t, e, "shop", "carol").catchUp(); len(got) != 1 {
		t.Errorf("a newcomer sees %v, want the work of bob, who is online", got)
	}
}

func TestBadWorkIsRefusedAtBothEnds(t *testing.T) {
	path := func(path string) func(worksync.SharedWork) {
		return func(p worksync.SharedWork) { p.Manifest.Files[0].Path = path }
	}
	for name, spoil := range map[string]func(worksync.SharedWork){
		"a path that climbs":      path("../etc/passwd"),
		"an absolute path":        path("/etc/passwd"),
		"a path in .git":          path("sub/.GIT/config"),
		"a path with a line feed": path("a\nb"),
		"a long path":             path(strings.Repeat("a", worksync.MaxText+1)),
		"a path twice":            func(p worksync.SharedWork) { p.Manifest.Withheld = []string{"f0"} },
		"an option for a commit":  func(p worksync.SharedWork) { p.Manifest.Commits = []conflict.Commit{"--output=x"} },
		"a name for a commit":     func(p worksync.SharedWork) { p.Manifest.Fork = "HEAD" },
		"a name for a base": func(p worksync.SharedWork) {
			p.Manifest.Files[0].Base = conflict.Version{ID: ":.env", Mode: conflict.Regular}
		},
		"a folder for a file":   func(p worksync.SharedWork) { p.Manifest.Files[0].Now.Mode = conflict.Folder },
		"an escape in the name": func(p worksync.SharedWork) { p.Manifest.Name = "\x1b[2J" },
		"a forged content": func(p worksync.SharedWork) {
			p.Contents[p.Manifest.Files[0].Now.ID] = []byte("forged")
		},
		"a large content": func(p worksync.SharedWork) {
			maps.Copy(p.Contents, work("w", 1, strings.Repeat("x", worksync.MaxContent+1)).Contents)
		},
	} {
		p, source := work("w", 1, "text"), worksync.Source{Repository: "r"}
		spoil(p)
		update := worksync.Update{Source: source, Manifest: p.Manifest, Contents: p.Contents}
		_, atHub := new(worksync.Store).Publish("shop", update)
		var mirror worksync.Mirror
		mirror.Subscribe(source)
		for _, err := range []error{atHub, mirror.Apply(worksync.News{Manifest: p.Manifest, Contents: p.Contents})} {
			if kind := fault.KindOf(err); err == nil || kind != fault.Invalid && kind != fault.Limit {
				t.Errorf("%s: got %v, want a refusal", name, err)
			}
		}
	}
}

func TestOneMemberCannotFillTheHub(t *testing.T) {
	e := new(worksync.Store)
	hog, bob := connect(t, e, "shop", "hog"), connect(t, e, "shop", "bob")
	large := work("", 1, strings.Repeat("x", worksync.MaxContent))
	var works []worksync.SharedWork
	for i := range worksync.MaxMemberBytes/worksync.MaxContent + 1 {
		m := *large.Manifest
		m.Checkout = fmt.Sprint("w", i)
		works = append(works, worksync.SharedWork{Manifest: &m, Contents: large.Contents})
	}
	if err := hog.Publish(append(works, work("small", 1, "s"))); fault.KindOf(err) != fault.Limit {
		t.Errorf("got %v, want the limit", err)
	}
	mirrored := bob.catchUp()
	last := worksync.Key{Source: hog.Source, Checkout: works[len(works)-1].Manifest.Checkout}
	if m := mirrored[last].Manifest; m == nil || m.Skipped != conflict.NoRoom {
		t.Errorf("a checkout that does not fit is mirrored as %+v, want it named as skipped", m)
	}
	if m := mirrored[worksync.Key{Source: hog.Source, Checkout: "small"}].Manifest; m == nil || m.Skipped != "" {
		t.Error("a checkout that fits was held up by one that does not")
	}
	bob.publish(works[0])
}
