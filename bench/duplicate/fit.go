package main

import (
	"math"
	"slices"

	"huddle/internal/team/match"
)

// A vector holds the bias and the three measures of a likeness, or their weights.
type vector [4]float64

// fit finds weights by logistic regression, and then the threshold that gives
// about the given share of false alarms.
func fit(episodes []*episode, rate float64) match.Weights {
	var (
		pairs []vector
		same  []float64
	)
	for _, e := range episodes {
		for _, r := range e.evidence {
			if r.Distinct != "" {
				continue
			}
			pairs, same = append(pairs, vector{1, r.Rarity, r.Spelling, r.RunnerUp}), append(same, 0)
			if e.duplicates(r.With) {
				same[len(same)-1] = 1
			}
		}
	}
	v := regress(pairs, same)
	w := match.Weights{Bias: v[0], Rarity: v[1], Spelling: v[2], RunnerUp: v[3]}

	var tops []float64 // the best odds of each probe that has no duplicate
	for _, e := range episodes {
		top := w.Bias
		for _, r := range e.evidence {
			if r.Distinct == "" {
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

// quantile averages the values around a quantile, since so far out in the tail
// any one of them is mostly luck.
func quantile(values []float64, q float64) float64 {
	const around = 2
	slices.Sort(values)
	at := int(q * float64(len(values)))
	near, sum := values[max(at-around, 0):min(at+around+1, len(values))], 0.0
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
			gradient[i], hessian[i][i] = ridge*w[i], ridge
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
