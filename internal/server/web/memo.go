package web

import (
	"context"
	"sync"
	"time"
)

// A memo briefly caches a costly result whose changes no event announces, so that pages
// that ask at about the same time share it. The zero value is ready to use.
type memo[T any] struct {
	mu      sync.Mutex
	answers map[string]func() (T, error)
}

// get returns what find gives for a key, which was found less than life ago.
func (m *memo[T]) get(
	ctx context.Context,
	key string,
	life time.Duration,
	find func(context.Context) (T, error),
) (T, error) {
	m.mu.Lock()
	answer := m.answers[key]
	if answer == nil {
		answer = sync.OnceValues(func() (T, error) {
			defer time.AfterFunc(life, func() { m.drop(key) })
			return find(context.WithoutCancel(ctx)) // others may be waiting for it
		})
		if m.answers == nil {
			m.answers = make(map[string]func() (T, error))
		}
		m.answers[key] = answer
	}
	m.mu.Unlock()
	return answer()
}

// drop removes a key's result, so that the next call computes it again.
func (m *memo[T]) drop(key string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.answers, key)
}
