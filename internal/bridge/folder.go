package bridge

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"huddle/internal/fault"
	"huddle/internal/repo"
)

// folder returns where a turn is to work, with links resolved: in its context's
// folder if it has one, else in the one asked for, else in the default.
func (g *Gateway) folder(ctx context.Context, p *peer, by Caller, asked, current string) (string, error) {
	if !p.Process {
		return "", nil
	}
	if asked != "" {
		if !filepath.IsAbs(asked) {
			return "", fault.New(fault.Invalid, "the folder %q must be an absolute path", asked)
		}
		asked = repo.Resolve(asked)
	}
	dir := asked
	switch {
	case current != "" && asked != "" && !within(current, asked):
		return "", fault.New(fault.Refused,
			"this context works in %s: continue it from there, or start a new one", current)
	case current != "":
		dir = repo.Resolve(current) // a link may have taken its place
	case asked == "":
		return g.defaultDir(ctx, p, by)
	}
	if !by.Local && !g.allows(ctx, p, by, dir) {
		return "", fault.New(fault.Refused,
			"peer %s may not work in that folder for a remote caller: "+
				"choose an enrolled checkout, or one of the dirs in the peer's config", p.Name)
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return "", fault.New(fault.Invalid, "there is no folder %s for the peer to work in", dir)
	}
	return dir, nil
}

// defaultDir returns the folder for a call that names none.
func (g *Gateway) defaultDir(ctx context.Context, p *peer, by Caller) (string, error) {
	switch {
	case len(p.Dirs) > 0:
		return repo.Resolve(p.Dirs[0]), nil
	case g.cfg.DefaultDir == nil:
		return "", fault.New(fault.Invalid, "name a folder for peer %s to work in", p.Name)
	}
	dir, err := g.cfg.DefaultDir(ctx, by)
	if err != nil {
		return "", err
	}
	return repo.Resolve(dir), nil
}

// allows reports whether a remote caller may have the peer work in a folder.
func (g *Gateway) allows(ctx context.Context, p *peer, by Caller, dir string) bool {
	if len(p.Dirs) > 0 {
		return slices.ContainsFunc(p.Dirs, func(top string) bool { return within(repo.Resolve(top), dir) })
	}
	// To a member, the other enrolled checkouts are other teams'.
	if _, _, isMember := by.Membership(); !isMember && g.cfg.Enrolled != nil && g.cfg.Enrolled(dir) {
		return true
	}
	usual, err := g.defaultDir(ctx, p, by)
	return err == nil && dir == usual
}

func within(top, path string) bool {
	rel, err := filepath.Rel(top, path)
	return err == nil && filepath.IsLocal(rel)
}
