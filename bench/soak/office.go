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

// An office is an enrolled repository, in whose worktrees conflicts come and go.
type office struct {
	dir    string
	home   config.Home
	socket *api.Client
}

func fileText(first string) []byte {
	return []byte(first + "\n" + strings.Repeat("One more line.\n", 50))
}

func openOffice(ctx context.Context, h *hub) (*office, error) {
	o := &office{dir: repo.Resolve(h.Dir), home: config.Home(filepath.Join(h.Dir, homeName))}
	o.socket = api.NewBriefClient(func(ctx context.Context) (net.Conn, error) { return instance.Dial(ctx, o.home) })
	return o, h.Repository(ctx, homeName, worktrees, files,
		func(n int) (string, []byte) { return fmt.Sprint("file", n), fileText("") })
}

// A desk is one conversation of Claude Code in a worktree. It sends what its hooks'
// processes would, since those would start a hub of their own after a kill.
type desk struct {
	*office
	session, root string
}

func (o *office) desk(n int) *desk {
	return &desk{o, fmt.Sprint("session-", n), filepath.Join(o.dir, fmt.Sprint("w", n%worktrees))}
}

// step reads a file, or changes its first line, or changes that back.
func (d *desk) step(ctx context.Context, random *rand.Rand) error {
	path := filepath.Join(d.root, fmt.Sprint("file", random.IntN(files)))
	if random.IntN(4) > 0 {
		return d.send(ctx, "PostToolUse", "Read", fmt.Sprintf(`{"file_path":%q}`, path))
	}
	text := fileText("")
	if random.IntN(6) == 0 {
		text = fileText(d.session)
	}
	input := fmt.Sprintf(`{"file_path":%q,"content":%q}`, path, text)
	if err := d.send(ctx, "PreToolUse", "Write", input); err != nil {
		return err
	}
	if err := os.WriteFile(path, text, 0o600); err != nil {
		return err
	}
	return d.send(ctx, "PostToolUse", "Write", input)
}

func (d *desk) send(ctx context.Context, event, tool, input string) error {
	payload := fmt.Sprintf(`{"hook_event_name":%q,"session_id":%q,"cwd":%q,"tool_name":%q,"tool_input":%s}`, event,
		d.session, d.root, tool, input)
	e, err := client.Parse(claude.Client{}, []byte(payload), func(string) string { return "" })
	if err != nil {
		return err
	}
	requests := hookcmd.Handler{Home: d.home}.Requests(e)
	var req station.HookRequest // the hub refuses an empty one
	if len(requests) > 0 {
		req = requests[0]
	}
	req.GitTimeout, req.Cold = time.Second, true
	resp, err := api.Hook.Do(ctx, d.socket, req)
	if err != nil || resp.Receipt.IsZero() {
		return err
	}
	_, err = rpc.Settle.DoFor(ctx, d.socket, resp.Team, rpc.Settlement{Receipt: resp.Receipt, Carried: true})
	return err
}
