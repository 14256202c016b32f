package cli

import (
	"errors"
	"log/slog"
	"strings"
	"testing"
)

func TestTheLogMasksCredentials(t *testing.T) {
	var out strings.Builder
	log := newLogger(&out, slog.LevelInfo)
	log.Warn("psql --password hunter2 failed", "error", errors.New("bad API_TOKEN=hunter2"),
		"output", "password: hunter2", "n", 3)
	got := out.String()
	if strings.Contains(got, "hunter2") || strings.Count(got, "[masked]") != 3 || !strings.Contains(got, "n=3") {
		t.Errorf("the log has %s", got)
	}
}
