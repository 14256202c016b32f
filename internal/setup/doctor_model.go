package setup

import (
	"context"

	"huddle/internal/config"
	"huddle/internal/daemon"
	"huddle/internal/team"
)

// checkModel asks the hub about its model, if either it or the settings have one.
// It sends the model nothing.
func (s Setup) checkModel(ctx context.Context, e *exam, named config.Model) {
	const part = "model"
	ctx, cancel := context.WithTimeout(ctx, hubPatience)
	defer cancel()
	hub := daemon.Client(s.Home)
	defer hub.Close()
	status, err := hub.Status(ctx, team.Default)
	m := status.Model
	if named.On() {
		if err == nil {
			err = unless(m != nil && m.Name == named.Name && m.Mode == named.Mode, "it was started with other settings")
		}
		e.add(part, "the hub uses "+team.Show(named.Name)+", "+named.Mode, err, "Run huddle stop; the next hook starts it with these.")
	}
	if m != nil {
		e.add(part, "it can be asked", unless(m.Problem == "", "%s", m.Problem), `The rules go on without it. To use no model, set mode = "off" under [model].`)
	}
}
