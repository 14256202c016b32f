package merge_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"huddle/internal/conflict/merge"
	"huddle/internal/station/radar/oracle"
	"huddle/internal/testbed"
)

// text makes a line of each character.
func text(s string) []byte { return []byte(strings.Join(lines(s), "")) }

func lines(s string) []string {
	var out []string
	for _, c := range s {
		out = append(out, string(c)+"\n")
	}
	return out
}

func span(start int, s string) merge.Span { return merge.Span{Start: start, Lines: lines(s)} }

func TestDiff(t *testing.T) {
	tests := []struct {
		name, before, after string
		want                []merge.Hunk
	}{
		{"equal", "abc", "abc", nil},
		{"from nothing", "", "ab", []merge.Hunk{{span(0, ""), span(0, "ab")}}},
		{"two places", "abcde", "Abce", []merge.Hunk{{span(0, "a"), span(0, "A")}, {span(3, "d"), span(3, "")}}},
		{"an insertion sinks", "xaby", "xababy", []merge.Hunk{{span(3, ""), span(3, "ab")}}},
	}
	for _, tt := range tests {
		if diff := cmp.Diff(tt.want, merge.Diff(text(tt.before), text(tt.after))); diff != "" {
			t.Errorf("%s (-want +got):\n%s", tt.name, diff)
		}
	}
}

func TestConflicts(t *testing.T) {
	const base = "abcdef"
	tests := []struct {
		name, ours, theirs string
		want               []merge.Region
		merged             string
	}{
		{name: "apart", ours: "Abcdef", theirs: "abCdef", merged: "AbCdef"},
		{name: "the same", ours: "aBcdeF", theirs: "aBcdef", merged: "aBcdeF"},
		{
			name:   "adjacent",
			ours:   "aBcdef",
			theirs: "abCdef",
			want:   []merge.Region{{span(1, "bc"), span(1, "Bc"), span(1, "bC")}},
		},
		{name: "after a shift", ours: "12abcdXf", theirs: "bcdYf", want: []merge.Region{
			{span(0, "a"), span(0, "12a"), span(0, "")},
			{span(4, "e"), span(6, "X"), span(3, "Y")},
		}},
	}
	for _, tt := range tests {
		var got []merge.Region
		for _, c := range conflicts(string(text(base)), string(text(tt.ours)), string(text(tt.theirs))) {
			got = append(got, c.Region)
		}
		if diff := cmp.Diff(tt.want, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", tt.name, diff)
		}
		merged := merge.Merge(text(base), text(tt.ours), text(tt.theirs))
		if tt.want == nil && !slices.Equal(merged, text(tt.merged)) {
			t.Errorf("%s: merged to %q; want %q", tt.name, merged, text(tt.merged))
		}
	}
}

func TestIncludes(t *testing.T) {
	diff := func(after string) []merge.Hunk { return merge.Diff(text("abcde"), text(after)) }
	for whole, want := range map[string]bool{"Abcde": true, "AbcdE": true, "abcdE": false, "Xbcde": false} {
		if got := merge.Includes(diff(whole), diff("Abcde")); got != want {
			t.Errorf("Includes(%s, Abcde) = %v", whole, got)
		}
	}
}

func TestSimilarity(t *testing.T) {
	a, b := merge.NewFingerprint(text("abcd")), merge.NewFingerprint(text("dcaXYZ12"))
	if got, want := a.Similarity(b), 3.0/8; got != want {
		t.Errorf("Similarity = %v; want %v", got, want)
	}
}

func TestDigestRulesOutOnlyWhatIsUnlike(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 0))
	unlike, ruledOut := 0, 0
	for range 2000 {
		var a, b []byte
		kept := rng.Float64()
		for range 1 + rng.IntN(60) {
			line := fmt.Sprintln(strings.Repeat("x", rng.IntN(90)), rng.Int())
			a = append(a, line...)
			if rng.Float64() > kept {
				line = fmt.Sprintln(rng.Int(), strings.Repeat("y", rng.IntN(90)))
			}
			b = append(b, line...)
		}
		f := merge.NewFingerprint(a)
		similarity, may := f.Similarity(merge.NewFingerprint(b)), merge.NewDigest(b, len(b)).MayResemble(f, 0.5)
		if similarity >= 0.5 && (!may || !merge.NewDigest(nil, len(b)).MayResemble(f, 0.5)) {
			t.Fatalf("a similarity of %v was ruled out:\n%s\n%s", similarity, a, b)
		}
		if similarity < 0.2 {
			unlike++
			if !may {
				ruledOut++
			}
		}
	}
	if ruledOut < unlike*9/10 {
		t.Errorf("only %d of %d unlike contents were ruled out", ruledOut, unlike)
	}
}

// TestAgainstGit merges texts of few distinct lines, which can be aligned in
// many ways, so that the result turns on choosing as git does.
func TestAgainstGit(t *testing.T) {
	const files = 1500
	bed := testbed.New(t)
	bed.Enter()
	rng := rand.New(rand.NewPCG(1, 2))
	var stream strings.Builder
	versions := [3]map[string][]byte{{}, {}, {}}
	for i := range files {
		alphabet, name := 2+rng.IntN(20), fmt.Sprint(i)
		base := randomLines(rng, rng.IntN(60), alphabet)
		versions[0][name] = []byte(strings.Join(base, ""))
		versions[1][name], versions[2][name] = mutate(rng, base, alphabet), mutate(rng, base, alphabet)
	}
	for i, branch := range []string{"base", "ours", "theirs"} {
		fmt.Fprintf(&stream, "commit refs/heads/%s\ncommitter T <t@example.com> 0 +0000\ndata 0\n", branch)
		if i > 0 {
			stream.WriteString("from refs/heads/base\n")
		}
		for name, content := range versions[i] {
			fmt.Fprintf(&stream, "M 644 inline %s\ndata %d\n%s\n", name, len(content), content)
		}
	}
	root := bed.Repo("app", nil)
	load := bed.Command(root, "git", "fast-import", "--quiet")
	load.Stdin, load.Stderr = strings.NewReader(stream.String()), os.Stderr
	if err := load.Run(); err != nil {
		t.Fatal(err)
	}
	conflicted, err := oracle.Merge(t.Context(), root, "ours", "theirs")
	if err != nil || len(conflicted) < files/5 || len(conflicted) > files*4/5 {
		t.Fatalf("git finds %d of %d files in conflict, error %v; want a mixture", len(conflicted), files, err)
	}
	for name, base := range versions[0] {
		ours, theirs := versions[1][name], versions[2][name]
		got := len(merge.Conflicts(merge.Diff(base, ours), merge.Diff(base, theirs))) > 0
		if got != slices.Contains(conflicted, name) {
			t.Errorf("conflict = %v, unlike git\nbase   %q\nours   %q\ntheirs %q", got, base, ours, theirs)
		}
	}
}

func randomLines(rng *rand.Rand, n, alphabet int) []string {
	out := make([]string, n)
	for i := range out {
		out[i] = string(rune('a'+rng.IntN(alphabet))) + "\n"
	}
	return out
}

func mutate(rng *rand.Rand, base []string, alphabet int) []byte {
	out := slices.Clone(base)
	for range 1 + rng.IntN(2) {
		at := rng.IntN(len(out) + 1)
		out = slices.Replace(out, at, min(len(out), at+rng.IntN(4)), randomLines(rng, rng.IntN(4), alphabet)...)
	}
	if content := strings.Join(out, ""); rng.IntN(20) > 0 {
		return []byte(content)
	}
	return []byte(strings.TrimSuffix(strings.Join(out, ""), "\n"))
}

// FuzzDiff checks that a diff, applied to the old text, gives the new.
func FuzzDiff(f *testing.F) {
	rng := rand.New(rand.NewPCG(3, 4))
	for _, n := range []int{0, 10, 400, 5000} { // the longer have no line rare enough to anchor on
		base := randomLines(rng, n, 3)
		f.Add([]byte(strings.Join(base, "")), mutate(rng, base, 3))
		f.Add([]byte(strings.Join(base, "")), []byte(strings.Join(randomLines(rng, n, 3), "")))
	}
	f.Fuzz(func(t *testing.T, before, after []byte) {
		if got := merge.Merge(before, after, before); string(got) != string(after) {
			t.Errorf("applying the diff of %q and %q gives %q", before, after, got)
		}
	})
}
