package cluster

import (
	"math/rand/v2"
	"testing"

	"huddle/internal/hub/store"
)

// Replicas decide at the same time, each from the same entries, and must still settle.
func TestTeamsEndUpSpread(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(5, 6))
	for range 500 {
		live, total := make([]store.ReplicaEntry, 1+random.IntN(6)), 0
		for i := range live {
			live[i] = store.ReplicaEntry{ID: int64(i), Teams: random.IntN(1 << random.IntN(10))}
			total += live[i].Teams
		}
		for round, moved := 0, true; moved; round++ {
			if round > 100 {
				t.Fatalf("teams are still moving: %+v", live)
			}
			entries := append([]store.ReplicaEntry{}, live...)
			moved = false
			for i := range live {
				if n, to := surplus(entries, int64(i)); n != 0 {
					live[i].Teams, moved = live[i].Teams-n, true
					live[to.ID].Teams += n
				}
			}
		}
		for _, e := range live {
			if share := total/len(live) + 1; e.Teams < 0 || e.Teams > share+share/10 {
				t.Fatalf("one replica leads %d of %d teams: %+v", e.Teams, total, live)
			}
		}
	}
}
