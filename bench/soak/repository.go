package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"strings"
	"time"

	"huddle/internal/cli/hookcmd"
	"huddle/internal/config"
	"huddle/internal/daemon/instance"
	"huddle/internal/repo"
	"huddle/internal/rpc"
	"huddle/internal/server/api"
	"huddle/internal/station"
	"huddle/internal/station/client"
	"huddle/internal/station/client/claude"
)

const worktrees, files = 8, 40

// A repository is enrolled with the hub, and has worktrees in which conflicts come and go.
type repository struct {
	dir    string
	home   config.Home
	socket *api.Client
}

func fileText(first string) []byte {
	return []byte(first + "\n" + strings.Repeat("One more line.\n", 50))
}

func newRepository(ctx context.Context, h *hub) (*repository, error) {
	r := &repository{dir: repo.Resolve(h.Dir), home: config.Home(filepath.Join(h.Dir, homeName))}
	r.socket = api.NewBriefClient(func(ctx context.Context) (net.Conn, error) { return instance.Dial(ctx, r.home) })
	return r, h.Repository(ctx, homeName, worktrees, files,
		func(n int) (string, []byte) { return fmt.Sprint("file", n), fileText("") })
}

// A conversation plays Claude Code in a worktree. It sends what its hooks'
// processes would, since those would start a hub of their own after a kill.
type conversation struct {
	*repository
	session, root string
}

func (r *repository) conversation(n int) *conversation {
	return &conversation{
		repository: r,
		session:    fmt.Sprint("session-", n),
		root:       filepath.Join(r.dir, fmt.Sprint("w", n%worktrees)),
	}
}

// step reads a file, or changes its first line, or changes that back.
func (c *conversation) step(ctx context.Context, random *rand.Rand) error {
	path := filepath.Join(c.root, fmt.Sprint("file", random.IntN(files)))
	if random.IntN(4) > 0 {
		return c.send(ctx, "PostToolUse", "Read", fmt.Sprintf(`{"file_path":%q}`, path))
	}
	text := fileText("")
	if random.IntN(6) == 0 {
		text = fileText(c.session)
	}
	input := fmt.Sprintf(`{"file_path":%q,"content":%q}`, path, text)
	if err := c.send(ctx, "PreToolUse", "Write", input); err != nil {
		return err
	}
	if err := os.WriteFile(path, text, 0o600); err != nil {
		return err
	}
	return c.send(ctx, "PostToolUse", "Write", input)
}

func (c *conversation) send(ctx context.Context, event, tool, input string) error {
	payload := fmt.Sprintf(`{"hook_event_name":%q,"session_id":%q,"cwd":%q,"tool_name":%q,"tool_input":%s}`, event,
		c.session, c.root, tool, input)
	e, err := client.Parse(claude.Client{}, []byte(payload), func(string) string { return "" })
	if err != nil {
		return err
	}
	requests := hookcmd.Handler{Home: c.home}.Requests(e)
	var req station.HookRequest // the hub refuses an empty one
	if len(requests) > 0 {
		req = requests[0]
	}
	req.GitTimeout = time.Second
	req.Cold = true
	resp, err := api.Hook.Do(ctx, c.socket, req)
	if err != nil || resp.Receipt.IsZero() {
		return err
	}
	_, err = rpc.Settle.DoFor(ctx, c.socket, resp.Team, rpc.Settlement{Receipt: resp.Receipt, Carried: true})
	return err
}
