package daemon

import (
	"cmp"
	"context"
	"path/filepath"
	"sync"
	"time"

	"huddle/internal/config"
	"huddle/internal/daemon/instance"
	"huddle/internal/hub/store"
)

// openStore opens a database. It sets a damaged one aside, and records that in the state
// folder, from where commands, hooks and doctor tell the person.
func openStore(ctx context.Context, home config.Home, db string) (*store.Store, error) {
	return store.OpenOrRecover(ctx, db, store.Recovery{
		Owned: db == home.Path("huddle.db"),
		Record: func(kept, cause string) error {
			db, dbErr := filepath.Abs(db)
			kept, keptErr := filepath.Abs(kept)
			if err := cmp.Or(dbErr, keptErr); err != nil {
				return err
			}
			return instance.RecordDamage(home, instance.DamageError{DB: db, Kept: kept, Cause: cause, At: time.Now()})
		},
	})
}

// A damageNotifier words the notice that hooks show while the database is damaged, or
// has been set aside.
type damageNotifier struct {
	home     config.Home
	db       *store.Store
	setAside bool // it was when the hub started; nothing sets a database aside later

	mu   sync.Mutex
	told map[string]time.Time // by team
}

func newDamageNotifier(home config.Home, db *store.Store) *damageNotifier {
	setAside := instance.UnresolvedDamage(home) != nil
	return &damageNotifier{home: home, db: db, setAside: setAside, told: make(map[string]time.Time)}
}

// notice returns the text for a team's hook to show, at most once an hour, or "".
func (n *damageNotifier) notice(teamName string) string {
	if !n.setAside && n.db.Damage() == nil {
		return ""
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	if time.Since(n.told[teamName]) < time.Hour {
		return ""
	}
	n.told[teamName] = time.Now()
	if err := cmp.Or(n.db.Damage(), instance.UnresolvedDamage(n.home)); err != nil {
		return "Huddle: " + err.Error() + "."
	}
	return ""
}
