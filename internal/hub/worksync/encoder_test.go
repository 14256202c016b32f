package worksync_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"huddle/internal/conflict"
	"huddle/internal/fault"
	"huddle/internal/hub/worksync"
)

func TestBytesFollowTheChange(t *testing.T) {
	for _, files := range []int{10, worksync.MaxFiles} {
		e := new(worksync.Store)
		alice, bob := connect(t, e, "shop", "alice"), connect(t, e, "shop", "bob")
		texts := make([]string, files)
		for i := range texts {
			texts[i] = fmt.Sprintln("file", i)
		}
		texts[0] = strings.Repeat("a line of the log\n", 10*files)
		alice.publish(work("w", 1, texts...))
		bob.catchUp()

		alice.bytes, bob.bytes = 0, 0
		texts[0] = "a first line\n" + texts[0] + "a last line\n"
		want := work("w", 2, texts[:files-1]...)
		alice.publish(want)
		got := bob.catchUp()[worksync.Key{Source: alice.Source, Checkout: "w"}]
		if !slices.Equal(got.Manifest.Files, want.Manifest.Files) || len(got.Contents) != len(want.Contents) {
			t.Errorf("with %d files, the mirror differs from what was published", files)
		}
		if most := 1500; alice.bytes > most || bob.bytes > most {
			t.Errorf(
				"with %d files, %d bytes went up and %d down; want at most %d",
				files,
				alice.bytes,
				bob.bytes,
				most,
			)
		}
	}
}

func TestPatchesCannotSwellPastTheLimit(t *testing.T) {
	p := work("w", 1, strings.Repeat("x", worksync.MaxContent))
	delta := &worksync.Delta{Patches: map[conflict.ID]worksync.Patch{}}
	for i := range 100 {
		delta.Patches[conflict.ID(fmt.Sprint(i))] = worksync.Patch{From: p.Manifest.Files[0].Now.ID}
	}
	source := worksync.Source{Repository: "r"}
	u := worksync.Update{Source: source, Manifest: p.Manifest, Contents: p.Contents, Delta: delta}
	if _, err := new(worksync.Store).Publish("shop", u); fault.KindOf(err) != fault.Limit {
		t.Errorf("got %v, want the limit", err)
	}
}

func TestOthersLearnThatAStationIsOffline(t *testing.T) {
	e := new(worksync.Store)
	alice, bob := connect(t, e, "shop", "alice"), connect(t, e, "shop", "bob")
	alice.publish(work("w", 1, "a"))
	var got []bool
	for _, step := range []func(){func() {}, alice.feed.Close, func() { alice.reconnect(e, "shop", alice.Source) }} {
		step()
		got = append(got, bob.catchUp()[worksync.Key{Source: alice.Source, Checkout: "w"}].Offline)
	}
	if diff := cmp.Diff([]bool{false, true, false}, got); diff != "" {
		t.Errorf("offline (-want +got):\n%s", diff)
	}
}
