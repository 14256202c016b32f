package match

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"
)

func TestSimilarityIsSymmetricAndBounded(t *testing.T) {
	var (
		a     Analyzer
		r     = rand.New(rand.NewPCG(3, 4))
		words = strings.Fields("add fix test the to for in GraphQL graphql WebSocket socket web iOS OAuth2 aB isOn " +
			"src/a.go 3 404 é 登录页 x cache user")
	)
	text := func() string {
		picked := make([]string, r.IntN(7))
		for i := range picked {
			picked[i] = words[r.IntN(len(words))]
		}
		return strings.Join(picked, " ")
	}
	compare := func(p, q string) Similarity {
		return Compare(new(a.Work(p)), new(a.Work(q)), func(Term) int { return 1 })
	}
	for range 5000 {
		p, q := text(), text()
		l, m := compare(p, q), compare(q, p)
		if l.Rarity != m.Rarity || l.Spelling != m.Spelling || l.Agreement != m.Agreement ||
			l.Comparable != m.Comparable {
			t.Fatalf("%q and %q: %+v one way, %+v the other", p, q, l, m)
		}
		if odds := Tuned().Odds(l); math.IsNaN(odds) || math.IsInf(odds, 0) || l.Spelling > 1 || l.Agreement > 1 {
			t.Fatalf("%q and %q: %+v", p, q, l)
		}
		if own := compare(p, p); own.Agreement != 1 && a.Terms(p).HasSpecific() {
			t.Fatalf("%q differs from itself: %+v", p, own)
		}
	}
}
