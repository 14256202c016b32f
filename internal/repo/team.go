package repo

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"os/exec"
	"path/filepath"
	"strings"
)

// teamKey is the entry of a repository's git config that names its team.
const teamKey = "huddle.team"

// TeamPrefix starts every team name that Huddle has generated, as opposed to one that the person
// chose.
const TeamPrefix = "repo-"

// teamDigits is how many hexadecimal digits follow [TeamPrefix].
const teamDigits = 12

func hashedTeam(text string) string {
	sum := sha256.Sum256([]byte(text))
	return TeamPrefix + hex.EncodeToString(sum[:])[:teamDigits]
}

// OriginTeam returns the name that every clone of the checkout's origin agrees on.
func (c Checkout) OriginTeam(ctx context.Context) (string, error) {
	origin := string(c.Origin(ctx))
	if !filepath.IsAbs(origin) {
		return hashedTeam(origin), nil
	}
	// A folder may later hold another project, which the first commit tells apart.
	first, err := c.FirstCommitTeam(ctx)
	return hashedTeam(origin + "\n" + first), err
}

// FirstCommitTeam returns the name that is made from the first commit alone. Teams
// that were stored before origins counted have such names.
func (c Checkout) FirstCommitTeam(ctx context.Context) (string, error) {
	// The trunk comes before HEAD, which may be on an orphan branch.
	for _, tip := range []string{"refs/remotes/origin/HEAD", "refs/heads/main", "refs/heads/master", "HEAD"} {
		out, err := Git(ctx, c.Root, "rev-list", "--ignore-missing", "--first-parent", "--max-parents=0", tip, "--")
		if err != nil {
			return "", err
		}
		if len(out) >= teamDigits {
			return TeamPrefix + string(out[:teamDigits]), nil
		}
	}
	return hashedTeam(c.CommonDir), nil // there is no commit yet
}

// RecordedTeam returns the team in the repository's git config, or "".
func (c Checkout) RecordedTeam(ctx context.Context) (string, error) {
	const notSet = 1
	out, err := Git(ctx, c.Root, "config", "--get", teamKey)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == notSet {
		return "", nil
	}
	return strings.TrimSpace(string(out)), err
}

// RecordTeam names the repository's team in its git config; "" removes the name.
func (c Checkout) RecordTeam(ctx context.Context, name string) error {
	if old, err := c.RecordedTeam(ctx); err != nil || old == name {
		return err
	}
	args := []string{"config", "--local", teamKey, name}
	if name == "" {
		args = []string{"config", "--local", "--unset-all", teamKey}
	}
	_, err := Git(ctx, c.Root, args...)
	return err
}
