package daemon

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"huddle/internal/hub"
	"huddle/internal/server/api"
)

// restore is [api.Service.Restore]. The backup is first copied to the state folder and
// read through, so that neither a slow caller nor a bad file holds a team up.
func (d *daemon) restore(ctx context.Context, backup io.Reader, opts api.RestoreOptions) (hub.Contents, error) {
	file, err := os.CreateTemp(string(d.Home), "restore-*.tmp")
	if err != nil {
		return hub.Contents{}, err
	}
	if os.Remove(file.Name()) != nil { // only Windows cannot delete what is open
		defer os.Remove(file.Name())
	}
	defer file.Close()
	_, err = io.Copy(file, backup)
	if _, rewind := file.Seek(0, io.SeekStart); err != nil || rewind != nil {
		return hub.Contents{}, fmt.Errorf("copy the backup to the state folder: %w", errors.Join(err, rewind))
	}
	r, err := d.db.PrepareRestore(ctx, file, opts.Team, opts.Replace)
	if err != nil {
		return hub.Contents{}, err
	}
	apply := func() error { return d.hub.Restore(ctx, r) }
	if d.cluster == nil {
		err = apply()
	} else {
		err = d.cluster.Gather(ctx, r.Led(), apply)
	}
	if err != nil {
		return hub.Contents{}, err
	}
	ctx = context.WithoutCancel(ctx)
	if err := errors.Join(d.roll.Refresh(ctx), d.gateway.Adopt(ctx)); err != nil {
		return hub.Contents{}, fmt.Errorf("the backup is restored, but restart the hub to be sure that all of it is served: %w", err)
	}
	return r.Contents, nil
}
