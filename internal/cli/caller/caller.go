// Package caller works out, from the surroundings of this process, which team and
// which agent it speaks for. Hooks, the stdio MCP server and commands in an
// agent's shell all use it, so that one conversation is one agent.
package caller

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"

	"huddle/internal/config"
	"huddle/internal/repo"
	"huddle/internal/station/enrol"
	"huddle/internal/team"
	"huddle/internal/team/target"
)

// A Place is the folder that a caller works in.
type Place struct {
	Dir      string
	Checkout repo.Checkout // zero outside a repository
}

// At returns the place of a folder.
func At(dir string) Place {
	c, _ := repo.Find(dir)
	return Place{repo.Resolve(dir), c}
}

// Team returns the team that flag names, else the one that $HUDDLE_TEAM does, else
// the repository's. In one that has joined a hub, the name that the team has there
// stands for its handle.
func (p Place) Team(ctx context.Context, home config.Home, flag string) (string, error) {
	list := enrol.List{Home: home}
	p.Checkout = p.teamCheckout(list)
	if name := cmp.Or(flag, os.Getenv("HUDDLE_TEAM")); name != "" {
		if b, _, _ := list.Binding(p.Checkout.CommonDir); b.Team == name { // An unreadable binding names no team.
			return b.Handle, nil
		}
		return name, nil
	}
	if p.Checkout.Root == "" {
		return team.Default, nil
	}
	name, err := list.Team(ctx, p.Checkout)
	if err != nil {
		return "", fmt.Errorf("find this repository's team (or name one with --team): %w", err)
	}
	return name, nil
}

// teamCheckout returns the checkout whose team a caller speaks in. For the shell of an
// agent that was started above its repository, that is the one that the agent works in.
func (p Place) teamCheckout(list enrol.List) repo.Checkout {
	c := NewFinder(list).enrolledOwner(p.Checkout)
	if client, id := shellSession(); id != "" && !list.Enrolled(c) {
		visits := Visits{Home: list.Home, Client: client, Session: id}
		for _, visited := range visits.Load() {
			if Contains(p.Dir, visited.Root) {
				return visited
			}
		}
	}
	return c
}

// Locate makes a target relative to the root of the checkout, if it is an
// absolute path there or names something in the working folder. From a folder above the
// checkout, any path that leads into it does.
func (p Place) Locate(t target.Target) target.Target {
	path := filepath.FromSlash(string(target.Parse(string(t))))
	if path == "" || len(t) > team.MaxTarget {
		return t
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(p.Dir, path)
		above := p.Checkout.Root != "" && !Contains(p.Checkout.Root, p.Dir)
		if _, err := os.Lstat(path); err != nil && !above {
			return t
		}
	}
	base := repo.Checkout{Root: cmp.Or(p.Checkout.Root, p.Dir)}
	inFileSystemRoot := filepath.Dir(p.Dir) == p.Dir
	if rel, ok := base.Rel(path); ok && !inFileSystemRoot {
		return target.Target(rel)
	}
	return t
}
