package enrol

import (
	"context"
	"encoding/json"
	"os"
	"slices"
	"strconv"
	"strings"

	"huddle/internal/atomicfile"
	"huddle/internal/config"
	"huddle/internal/repo"
)

const (
	// assignedDir holds an [assignment] for each repository that is used without being enrolled.
	assignedDir = "assigned"

	// storedTeamsFile lists the teams that Huddle has named and that the database has, one to a line.
	storedTeamsFile = "teams"
)

// An assignment records which generated team name a repository has been given.
type assignment struct {
	CommonDir string `json:"common_dir"`
	Team      string `json:"team"`

	// FirstCommit tells the repository from another that is later put at the same path.
	FirstCommit string `json:"first_commit"`
}

func checkoutAt(commonDir string) repo.Checkout {
	return repo.Checkout{Root: commonDir, CommonDir: commonDir}
}

// OwnTeam returns a repository's team on this machine's hub. That is the first of:
//
//   - the team that its git config names, or that [List.KeepTeam] has kept for it;
//   - the team that Huddle has named for another clone of its origin;
//   - a stored team that is named for its first commit, unless another origin has that;
//   - a team that is named for its origin.
func (l List) OwnTeam(ctx context.Context, c repo.Checkout) (string, error) {
	if name, err := c.RecordedTeam(ctx); name != "" || err != nil {
		return name, err
	}
	firstCommit, err := c.FirstCommitTeam(ctx)
	if err != nil {
		return "", err
	}
	var kept assignment
	if readEntry(l.Home.Entry(assignedDir, c.CommonDir), &kept) == nil && kept.FirstCommit == firstCommit {
		return kept.Team, nil
	}
	origin := c.Origin(ctx)
	taken := make(map[string]bool)
	for _, other := range l.assignments(ctx) {
		if other.CommonDir == c.CommonDir {
			continue
		}
		if checkoutAt(other.CommonDir).Origin(ctx) == origin {
			return other.Team, nil
		}
		taken[other.Team] = true
	}
	if !taken[firstCommit] && l.mayBeStored(firstCommit) {
		return firstCommit, nil
	}
	// The origin's name is taken if a clone that was given it has since become another product.
	stem, err := c.OriginTeam(ctx)
	name := stem
	for n := 2; taken[name]; n++ {
		name = stem + "-" + strconv.Itoa(n)
	}
	return name, err
}

// assignments returns the generated team names that are in use: first by enrolled repositories, then
// by those that [List.KeepTeam] has recorded. It skips what cannot be read or no longer exists.
func (l List) assignments(ctx context.Context) []assignment {
	var all []assignment
	enrolled, _ := l.Repositories()
	for _, r := range enrolled {
		if name, _ := checkoutAt(r.CommonDir).RecordedTeam(ctx); strings.HasPrefix(name, repo.TeamPrefix) {
			all = append(all, assignment{CommonDir: r.CommonDir, Team: name})
		}
	}
	kept, _ := entries[assignment](l, assignedDir)
	for _, a := range kept {
		if _, err := os.Stat(a.CommonDir); err == nil {
			all = append(all, a)
		}
	}
	return all
}

// KeepTeam makes a repository stay in its present team even if its origin changes. It is
// for one that agents use without huddle init, which would name the team in the git config.
func (l List) KeepTeam(ctx context.Context, c repo.Checkout) error {
	if name, err := c.RecordedTeam(ctx); name != "" || err != nil {
		return err
	}
	name, err := l.OwnTeam(ctx, c)
	if err != nil {
		return err
	}
	firstCommit, err := c.FirstCommitTeam(ctx)
	if err != nil {
		return err
	}
	data, err := json.Marshal(assignment{CommonDir: c.CommonDir, Team: name, FirstCommit: firstCommit})
	if err != nil {
		return err
	}
	return l.put(assignedDir, c.CommonDir, data)
}

// ReleaseTeam undoes [List.KeepTeam].
func (l List) ReleaseTeam(commonDir string) error { return l.drop(assignedDir, commonDir) }

// RecordStoredTeams notes which teams the database has. A hub calls it before it serves.
func (l List) RecordStoredTeams(names []string) error {
	var text strings.Builder
	for _, name := range names {
		if strings.HasPrefix(name, repo.TeamPrefix) {
			text.WriteString(name + "\n")
		}
	}
	return atomicfile.Write(l.Home.Path(storedTeamsFile), []byte(text.String()), 0o600)
}

// mayBeStored reports whether the database has a team. If only a hub that kept no list
// has run here, it may have any.
func (l List) mayBeStored(name string) bool {
	hubHasRun := l.HubHasRun() // asked first, because a hub writes the list before its token
	list, err := os.ReadFile(l.Home.Path(storedTeamsFile))
	if err != nil {
		return hubHasRun
	}
	return slices.Contains(strings.Fields(string(list)), name)
}

// HubHasRun reports whether a hub has ever served from the state folder.
func (l List) HubHasRun() bool {
	_, err := os.Stat(l.Home.Path(config.OwnerToken))
	return err == nil
}

// InTeam returns the enrolled repositories that are in a team.
func (l List) InTeam(ctx context.Context, teamName string) []Repository {
	enrolled, _ := l.Repositories() // one that cannot be read is not followed
	return slices.DeleteFunc(enrolled, func(r Repository) bool {
		name, err := l.Team(ctx, checkoutAt(r.CommonDir))
		return err != nil || name != teamName
	})
}
