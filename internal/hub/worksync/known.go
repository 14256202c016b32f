package worksync

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"huddle/internal/conflict"
)

// A KnownCheckout is what a station remembers of a checkout in another clone. It holds none of its work.
type KnownCheckout struct {
	Key     Key       `json:"key"`
	Name    string    `json:"name"`
	Lineage Lineage   `json:"lineage"`
	HasWork bool      `json:"has_work,omitempty"`
	Seen    time.Time `json:"seen"` // when its station was last online, rounded down to [seenPrecision]
}

// seenPrecision keeps a list of known checkouts from changing, and being stored, at every round.
const seenPrecision = 10 * time.Minute

// Known returns the checkouts that are known at the end of a round, in order, given those that were
// known before. A hub that restarts has nothing of the stations that are offline. So a checkout that the
// hub does not mention stays known for [OfflineRetention], unless the hub has heard from its source.
func (m *Mirror) Known(before []KnownCheckout, now time.Time) []KnownCheckout {
	heardFrom := make(map[Source]bool)
	maps.Copy(heardFrom, m.withdrawn)
	for key := range m.workSet.works {
		heardFrom[key.Source] = true
	}
	var known []KnownCheckout
	lastSeen := make(map[Key]time.Time)
	for _, c := range before {
		lastSeen[c.Key] = c.Seen
		accountedFor := heardFrom[c.Key.Source] || heardFrom[Source{Member: c.Key.Member}]
		if !accountedFor && now.Sub(c.Seen) <= OfflineRetention {
			known = append(known, c)
		}
	}
	for key, work := range m.workSet.works {
		seen, ok := lastSeen[key]
		if !ok || !work.Offline {
			seen = now.UTC().Truncate(seenPrecision)
		}
		manifest := work.Manifest
		hasWork := manifest.Skipped != "" || len(manifest.Files)+len(manifest.Withheld)+len(manifest.Unnamed) > 0
		known = append(known, KnownCheckout{
			Key: key, Name: manifest.Name, Lineage: manifest.Lineage, HasWork: hasWork, Seen: seen,
		})
	}
	slices.SortFunc(known, func(a, b KnownCheckout) int {
		return cmp.Or(
			cmp.Compare(a.Key.Member, b.Key.Member),
			cmp.Compare(a.Key.Repository, b.Key.Repository),
			cmp.Compare(a.Key.Checkout, b.Key.Checkout),
		)
	})
	return known
}

// AddMissing adds to works each known checkout that is not among them, as one that is skipped because
// it is offline.
func AddMissing(works map[Key]SharedWork, known []KnownCheckout) {
	for _, c := range known {
		if _, ok := works[c.Key]; !ok {
			header := Manifest{Checkout: c.Key.Checkout, Name: c.Name, Lineage: c.Lineage}
			works[c.Key] = header.Skip(conflict.Offline)
		}
	}
}

// Skip returns work that only names the manifest's checkout, and says why it cannot be merged. Its
// revision is fixed, so that it does not show when the checkout changes.
func (m *Manifest) Skip(why conflict.Reason) SharedWork {
	return SharedWork{
		Manifest: &Manifest{Checkout: m.Checkout, Name: m.Name, Revision: 1, Lineage: m.Lineage, Skipped: why},
	}
}
