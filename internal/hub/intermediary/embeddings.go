package intermediary

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"huddle/internal/cache"
	"huddle/internal/hub/intermediary/model"
	"huddle/internal/team"
)

// vectors keeps the embeddings of the texts seen lately, at unit length. It keeps
// no text, so a forgotten note leaves none behind.
type vectors struct {
	cache *cache.Cache[[sha256.Size]byte, []float32]
}

func newVectors() *vectors {
	const maxBytes = 32 << 20 // over 2,000 vectors of 3,072 dimensions
	size := func(_ [sha256.Size]byte, vector []float32) int { return 4 * cap(vector) }
	return &vectors{cache.New(maxBytes, size)}
}

func (v *vectors) of(text string) []float32 {
	vector, _ := v.cache.Get(sha256.Sum256([]byte(text)))
	return vector
}

func (v *vectors) keep(text string, vector []float32) {
	if length := float32(math.Sqrt(float64(dot(vector, vector)))); length > 0 {
		for i := range vector {
			vector[i] /= length
		}
	}
	v.cache.Add(sha256.Sum256([]byte(text)), vector)
}

// dot returns 0 unless the vectors are of one length.
func dot(a, b []float32) (sum float32) {
	if len(a) == len(b) {
		for i, x := range a {
			sum += x * b[i]
		}
	}
	return sum
}

// similarPassages returns a section for the model's input: what is nearest to each new
// intent and note, whether or not they share a word. Models' scales differ too much
// for a threshold to decide anything, so the nearest few are left to the model.
// Without embeddings, the batch goes on as it is.
func (c *round) similarPassages(ctx context.Context) string {
	const (
		eachFresh = 2   // the most pairs for one new passage
		shown     = 8   // the most pairs in all
		unrelated = 0.3 // the cosine below which a pair is never shown
	)
	if !c.client.Embeds() || len(c.reading.Known) < 2 {
		return ""
	}
	if err := c.embed(ctx, slices.Concat(c.reading.Fresh, c.reading.Known)); err != nil {
		c.Logger.Warn("the model's batch goes on without embeddings", "team", c.team, "error", err)
	}
	type pair struct {
		fresh, known team.Passage
		similarity   float32
	}
	nearest := func(pairs []pair, n int) []pair {
		slices.SortStableFunc(pairs, func(p, q pair) int { return cmp.Compare(q.similarity, p.similarity) })
		return pairs[:min(len(pairs), n)]
	}
	var all []pair
	for i, fresh := range c.reading.Fresh {
		var own []pair
		vector := c.vectors.of(fresh.Text)
		for _, known := range c.reading.Known {
			similarity := dot(vector, c.vectors.of(known.Text))
			if similarity <= unrelated || known.Agent == fresh.Agent {
				continue
			}
			if alreadyPaired := slices.Contains(c.reading.Fresh[:i], known); !alreadyPaired {
				own = append(own, pair{fresh: fresh, known: known, similarity: similarity})
			}
		}
		all = append(all, nearest(own, eachFresh)...)
	}
	if len(all) == 0 {
		return ""
	}
	var b strings.Builder
	b.WriteString("\n\nNearest in meaning, which may still be unrelated:")
	for _, p := range nearest(all, shown) {
		fmt.Fprintf(&b, "\n- %s, and %s", p.fresh.Line(), p.known.Line())
	}
	return b.String()
}

// embed gets as many of the missing vectors as one call may ask for. The rest
// come with later batches.
func (c *round) embed(ctx context.Context, passages []team.Passage) error {
	const maxBytes = 24_000 // so that the budget has room left for the batch
	var (
		texts   []string
		size    int
		failure error
	)
	for _, p := range passages {
		hasRoom := len(texts) < model.MaxEmbedded && size < maxBytes
		if hasRoom && c.vectors.of(p.Text) == nil && !slices.Contains(texts, p.Text) {
			texts = append(texts, p.Text)
			size += len(p.Text)
		}
	}
	if len(texts) == 0 {
		return nil
	}
	err := c.metered(ctx, model.Tokens(size), 0, func(ctx context.Context, _ int) team.Spend {
		ctx, cancel := context.WithTimeout(ctx, team.MaxWithholding/3) // the batch can do without them
		defer cancel()
		found, tokens, err := c.client.Embed(ctx, texts)
		failure = err
		if err != nil {
			return chargeForFailure(ctx, team.Spend{Calls: 1, Embedded: model.Tokens(size)})
		}
		for i, vector := range found {
			c.vectors.keep(texts[i], vector)
		}
		return team.Spend{Calls: 1, Embedded: tokens}
	})
	return errors.Join(err, failure)
}
