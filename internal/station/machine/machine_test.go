package machine_test

import (
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"huddle/internal/config"
	"huddle/internal/station/machine"
)

func load(t *testing.T, home string) machine.Machine {
	t.Helper()
	m, err := machine.Load(config.Home(home))
	if err != nil {
		t.Error(err)
	}
	return m
}

func TestAllWhoStartAtOnceAgree(t *testing.T) {
	home := filepath.Join(t.TempDir(), "new")
	var (
		ids [8]string
		wg  sync.WaitGroup
	)
	for i := range ids {
		wg.Go(func() { ids[i] = load(t, home).ID })
	}
	wg.Wait()
	for _, id := range ids {
		if want := load(t, home).ID; id != want {
			t.Errorf("id = %q, and later %q", id, want)
		}
	}
}

func TestAliases(t *testing.T) {
	const path = "/home/ana/shop"
	here, there := load(t, t.TempDir()), load(t, t.TempDir())
	alias := here.Alias(path)
	if alias == there.Alias(path) || alias == here.Alias(path+"2") || strings.Contains(alias, "shop") ||
		len(alias) != machine.AliasLength {
		t.Errorf("alias = %q, and on another machine %q", alias, there.Alias(path))
	}
	if machine.Of(alias) != here.ID || machine.Of(path) != "" || machine.Of(here.ID) != "" {
		t.Errorf("Of(%q) = %q, want %q, and nothing for what is no alias", alias, machine.Of(alias), here.ID)
	}
	if there.Alias(alias) != alias || here.Alias("") != "" {
		t.Error("an alias, or nothing, did not stand for itself")
	}
}
