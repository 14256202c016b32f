package daemon

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"huddle/internal/config"
	"huddle/internal/daemon/instance"
	"huddle/internal/hub/store"
	"huddle/internal/server/api"
)

// restore is [api.Service.Restore].
func (d *daemon) restore(ctx context.Context, backup io.Reader, opts api.RestoreOptions) (store.Contents, error) {
	if err := d.db.CheckIntegrity(ctx); err != nil { // what went into a damaged file would be set aside with it
		return store.Contents{}, fmt.Errorf("nothing was restored: %w", err)
	}
	contents, err := restore(ctx, d.Home, d.db, backup, opts, func(r *store.Restoration) error {
		apply := func() error { return d.hub.Restore(ctx, r) }
		if d.cluster == nil {
			return apply()
		}
		return d.cluster.Gather(ctx, r.Led(), apply)
	})
	if err != nil {
		return contents, err
	}
	instance.ResolveDamage(d.Home, d.Config.DB)
	ctx = context.WithoutCancel(ctx)
	d.recordTeams(ctx)
	if err := errors.Join(d.members.Refresh(ctx), d.gateway.Adopt(ctx)); err != nil {
		return contents, fmt.Errorf(
			"the backup is restored, but restart the hub to be sure that all of it is served: %w",
			err,
		)
	}
	return contents, nil
}

// restore copies a backup to the state folder and reads it through before apply is
// given it, so that neither a slow caller nor a bad file holds a team up.
func restore(
	ctx context.Context,
	home config.Home,
	db *store.Store,
	backup io.Reader,
	opts api.RestoreOptions,
	apply func(*store.Restoration) error,
) (store.Contents, error) {
	file, err := os.CreateTemp(string(home), "restore-*.tmp")
	if err != nil {
		return store.Contents{}, err
	}
	if os.Remove(file.Name()) != nil { // only Windows cannot delete what is open
		defer os.Remove(file.Name())
	}
	defer file.Close()
	_, err = io.Copy(file, backup)
	if _, rewind := file.Seek(0, io.SeekStart); err != nil || rewind != nil {
		return store.Contents{}, fmt.Errorf("copy the backup to the state folder: %w", errors.Join(err, rewind))
	}
	r, err := db.PrepareRestore(ctx, file, opts.Team, opts.Replace)
	if err == nil {
		err = apply(r)
	}
	if err != nil {
		return store.Contents{}, err
	}
	return r.Contents, nil
}
