package setup

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"os"
	"time"

	"huddle/internal/daemon/instance"
	"huddle/internal/rpc"
	"huddle/internal/server/api"
)

// probeTimeout allows for reading a large database through.
const probeTimeout = time.Minute

// checkStateFolder proves that the state folder has room. It needs no hub, since none
// starts on a full disk.
func (s Setup) checkStateFolder(checks *checklist) {
	checks.add("hub", "its state folder can be written", s.tryWrite(),
		"Free some room on that disk, or correct the folder's permissions.")
}

func (s Setup) tryWrite() error {
	if err := s.Home.Create(); err != nil {
		return err
	}
	f, err := os.CreateTemp(string(s.Home), "doctor-*.tmp")
	if err != nil {
		return err
	}
	defer os.Remove(f.Name())
	filler := make([]byte, 256<<10)
	rand.Read(filler) // No file system can compress random bytes.
	_, err = f.Write(filler)
	return errors.Join(err, f.Sync(), f.Close())
}

// checkProbes has the hub try its database, and the servers that it is set to use.
func (s Setup) checkProbes(ctx context.Context, checks *checklist) {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	hub := instance.Client(s.Home)
	defer hub.Close()
	probes, err := api.RunProbes.Do(ctx, hub, rpc.None{})
	if err != nil {
		checks.add("hub", "it can try its database", err, "Run huddle stop, and then huddle doctor again.")
		return
	}
	checks.add("hub", "its database is whole", cmp.Or(probes.Integrity.Err(), instance.UnresolvedDamage(s.Home)), "")
	if probes.Write != nil {
		checks.add(
			"hub",
			"it can store",
			probes.Write.Err(),
			"Free some room on the database's disk, or lift the limit on it.",
		)
	}
	if probes.Model != nil {
		checks.add("model", "its endpoint answers", probes.Model.Err(),
			"Start it, or correct url, name and the key under [model] in config.toml and run huddle stop.")
	}
	if probes.Traces != nil {
		checks.add("traces", "their server answers", probes.Traces.Err(),
			"Start it, or correct [traces] in config.toml and run huddle stop.")
	}
}
