package match

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func randomTerms(r *rand.Rand, most int) Terms {
	terms := make(Terms, r.IntN(most))
	for i := range terms {
		terms[i] = Term(r.IntN(1 + r.IntN(200))) // a few are common
	}
	slices.Sort(terms)
	return slices.Compact(terms)
}

type document struct {
	id    int
	terms Terms
}

// rank scores every document, given oldest first.
func rank(docs []document, query Terms) []int {
	scores := make(map[int]float32)
	for _, term := range query {
		holders := slices.DeleteFunc(slices.Clone(docs), func(d document) bool { return !d.terms.Has(term) })
		for _, d := range holders {
			scores[d.id] += float32(math.Log(float64(len(docs)+unseenDocuments) / float64(len(holders))))
		}
	}
	var ids []int
	for _, d := range slices.Backward(docs) {
		if scores[d.id] *= float32(lengthPenalty(d.terms)); scores[d.id] > 0 {
			ids = append(ids, d.id)
		}
	}
	slices.SortStableFunc(ids, func(a, b int) int { return cmp.Compare(scores[b], scores[a]) })
	return ids
}

func TestSearchAgreesWithBruteForce(t *testing.T) {
	for seed := range uint64(20) {
		var (
			r     = rand.New(rand.NewPCG(seed, 0))
			index Index[int]
			docs  []document
		)
		for range 200 {
			d := document{r.IntN(50), randomTerms(r, 60)}
			docs = slices.DeleteFunc(docs, func(old document) bool { return old.id == d.id })
			if r.IntN(4) == 0 {
				index.Remove(d.id)
			} else {
				index.Put(d.id, d.terms)
				docs = append(docs, d)
			}
			query, limit := randomTerms(r, 6), r.IntN(12)
			want := rank(docs, query)
			if got := index.Search(query, limit); !slices.Equal(got, want[:min(len(want), limit)]) {
				t.Fatalf("seed %d: Search(%v, %d) = %v, want the first of %v", seed, query, limit, got, want)
			}
			want = slices.DeleteFunc(want, func(id int) bool { return id >= 20 })
			if got := index.SearchFunc(query, limit, func(id int) bool {
				return id < 20
			}); !slices.Equal(got, want[:min(len(want), limit)]) {
				t.Fatalf("seed %d: SearchFunc(%v, %d) = %v, want the first of %v", seed, query, limit, got, want)
			}
		}
	}
}
