package main

import (
	"math"
	"slices"

	"huddle/internal/team/match"
)

// A vector holds the bias and the two measures of a similarity, or their weights.
type vector [3]float64

// fit finds weights by logistic regression, and then the threshold that speaks in about
// the given share of the episodes that have no duplicate.
func fit(episodes []*episode, rate float64) match.Weights {
	var (
		pairs []vector
		same  []float64
	)
	for _, e := range episodes {
		for _, r := range e.evidence {
			pairs = append(pairs, vector{1, r.Rarity, r.Spelling})
			same = append(same, float64(count(e.isDuplicate(r.With))))
		}
	}
	v := regress(pairs, same)
	w := match.Weights{Bias: v[0], Rarity: v[1], Spelling: v[2]}

	var tops []float64 // the best odds of each probe that has no duplicate
	for _, e := range episodes {
		top := w.Bias
		for _, r := range e.evidence {
			if r.Comparable {
				top = max(top, w.Odds(r.Similarity))
			}
		}
		if e.DuplicateOf == nil {
			tops = append(tops, top)
		}
	}
	w.Threshold = quantile(tops, 1-rate)
	return w
}

// quantile averages the values around a quantile, since any one of them is partly luck.
func quantile(values []float64, q float64) float64 {
	const around = 2
	slices.Sort(values)
	at := int(q * float64(len(values)))
	near := values[max(at-around, 0):min(at+around+1, len(values))]
	sum := 0.0
	for _, v := range near {
		sum += v
	}
	return sum / float64(max(len(near), 1))
}

// regress minimises the log loss, with a slight ridge, by Newton's method.
func regress(xs []vector, ys []float64) (w vector) {
	const steps, ridge = 12, 0.3
	for range steps {
		var (
			gradient vector
			hessian  [len(w)]vector
		)
		for i := range w {
			gradient[i] = ridge * w[i]
			hessian[i][i] = ridge
		}
		for n, x := range xs {
			odds := 0.0
			for i := range w {
				odds += w[i] * x[i]
			}
			p := 1 / (1 + math.Exp(-odds))
			for i := range w {
				gradient[i] += (p - ys[n]) * x[i]
				for j := range w {
					hessian[i][j] += p * (1 - p) * x[i] * x[j]
				}
			}
		}
		for i, step := range solve(hessian, gradient) {
			w[i] -= step
		}
	}
	return w
}

// solve is Gauss-Jordan elimination. The matrix is positive definite, so it needs no pivoting.
func solve(m [len(vector{})]vector, v vector) vector {
	for i := range v {
		for j := range v {
			if j == i {
				continue
			}
			factor := m[j][i] / m[i][i]
			for k := range v {
				m[j][k] -= factor * m[i][k]
			}
			v[j] -= factor * v[i]
		}
	}
	for i := range v {
		v[i] /= m[i][i]
	}
	return v
}
