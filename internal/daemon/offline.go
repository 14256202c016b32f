package daemon

import (
	"context"
	"errors"
	"io"

	"huddle/internal/config"
	"huddle/internal/daemon/instance"
	"huddle/internal/fault"
	"huddle/internal/hub/store"
	"huddle/internal/server/api"
)

// An OfflineDatabase is backed up or restored with no hub in between. Its
// methods are those of [api.Client].
type OfflineDatabase struct {
	Home config.Home // where a backup waits while it is checked
	DB   string      // as for [store.Open]
}

// Backup is [store.Store.Backup]. Replicas can go on serving the database meanwhile.
func (o OfflineDatabase) Backup(ctx context.Context, w io.Writer, only string) error {
	if !store.Exists(o.DB) {
		return fault.New(fault.NotFound, "--db names neither a file nor a postgres:// URL")
	}
	db, err := store.Open(ctx, o.DB)
	if err != nil {
		return err
	}
	return errors.Join(db.Backup(ctx, w, only), db.Close())
}

// Restore stores a backup, all of it or none. It takes no team from a replica.
func (o OfflineDatabase) Restore(
	ctx context.Context, backup io.Reader, opts api.RestoreOptions,
) (_ store.Contents, err error) {
	if err := o.Home.Create(); err != nil {
		return store.Contents{}, err
	}
	db, err := openStore(ctx, o.Home, o.DB)
	if err != nil {
		return store.Contents{}, err
	}
	defer func() {
		err = errors.Join(err, db.Close())
		if err == nil {
			instance.ResolveDamage(o.Home, o.DB)
		}
	}()
	return restore(ctx, o.Home, db, backup, opts, func(r *store.Restoration) error {
		for _, name := range r.Led() {
			if _, err := db.Replica().Lead(ctx, name); err != nil {
				return err
			}
			if _, led := db.Replica().Epoch(name); !led {
				return fault.New(
					fault.Refused,
					"a replica is serving team %s, so nothing was restored: "+
						"run huddle restore on a replica's machine, without --db",
					name,
				)
			}
		}
		return db.Restore(ctx, r)
	})
}
