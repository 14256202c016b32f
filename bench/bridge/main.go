// Bridge measures the bridge through A2A streaming: stored echo tasks, the time that
// it adds to a chunk, and its memory during a long reply. The hub and the peer are
// processes of their own.
//
//	go run ./bench/bridge
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"huddle/bench/rig"
)

const (
	callers = 32
	rounds  = 3
)

func main() {
	log.SetFlags(0)
	span := flag.Duration("time", 4*time.Second, "length of each run")
	peer := flag.Bool("peer", false, "be the peer that streams")
	flag.Parse()
	if *peer {
		servePeer()
	} else if err := run(context.Background(), *span); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, span time.Duration) error {
	r, err := rig.New(ctx)
	if err != nil {
		return err
	}
	defer os.RemoveAll(r.Dir)
	for _, measure := range []func(context.Context, *rig.Hub) error{
		echoes("1.0", span), echoes("0.3", span), delay, memory,
	} {
		h, err := startHub(ctx, r)
		if err != nil {
			return err
		}
		err = measure(ctx, h)
		h.Kill()
		if err != nil {
			return err
		}
	}
	return nil
}

// startHub starts one in a state folder of its own, with this program as a peer.
func startHub(ctx context.Context, r *rig.Rig) (*rig.Hub, error) {
	home, err := os.MkdirTemp(r.Dir, "")
	if err != nil {
		return nil, err
	}
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	settings := fmt.Sprintf("[peers.%s]\nkind = 'acp'\ncommand = [%q, '-peer']\n", peerName, self)
	if err := os.WriteFile(filepath.Join(home, "config.toml"), []byte(settings), 0o600); err != nil {
		return nil, err
	}
	return r.Serve(ctx, filepath.Base(home))
}

// echoes also gives the hub's processor time, which a busy machine changes less than the rate.
func echoes(version string, span time.Duration) func(context.Context, *rig.Hub) error {
	return func(ctx context.Context, h *rig.Hub) (err error) {
		runs, tasks := make([]rig.Times, rounds), 0
		for i := range runs {
			runs[i], err = rig.Drive(callers, span, func(caller, n int) error {
				return h.Echo(ctx, version, fmt.Sprint("ping ", caller, " ", n))
			})
			if err != nil {
				return err
			}
			tasks += len(runs[i].Calls)
		}
		h.Kill()
		used := h.Cmd.ProcessState.UserTime() + h.Cmd.ProcessState.SystemTime()
		fmt.Printf("echo tasks over A2A %s, %d callers  %s   %d µs of processor each\n", version, callers,
			rig.Median(runs), used.Microseconds()/int64(tasks))
		return nil
	}
}

// delay times each chunk from the peer's write to the caller's read.
func delay(ctx context.Context, h *rig.Hub) error {
	var t rig.Times
	err := h.Stream(ctx, "1.0", peerName, "ticks 2000", func(text string) {
		sent, _ := strconv.ParseInt(text, 10, 64)
		t.Calls = append(t.Calls, time.Since(time.Unix(0, sent)))
	})
	if err == nil {
		slices.Sort(t.Calls)
		fmt.Printf("a chunk, from peer to caller (%d)  median %.2f ms   p99 %.2f ms\n", len(t.Calls), t.Millis(0.5),
			t.Millis(0.99))
	}
	return err
}

// memory streams ever longer replies: if it is flat, the peak stays where it is.
func memory(ctx context.Context, h *rig.Hub) error {
	for _, kilobytes := range []int{1, 10_000, 50_000} {
		size, began := 0, time.Now()
		count := func(text string) { size += strings.Count(text, "x") }
		if err := h.Stream(ctx, "1.0", peerName, fmt.Sprint("kilobytes ", kilobytes), count); err != nil {
			return err
		}
		if size != kilobytes*1000 {
			return fmt.Errorf("got %d bytes of a reply of %d kB", size, kilobytes)
		}
		_, peak := rig.Memory(h.Cmd.Process.Pid)
		fmt.Printf("a reply of %6d kB  in %5.2f s   the hub's peak so far %.0f MB\n", kilobytes,
			time.Since(began).Seconds(), peak)
	}
	return nil
}
