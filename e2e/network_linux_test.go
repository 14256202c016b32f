//go:build e2e

package e2e

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"huddle/internal/station/client/claude"
	"huddle/internal/team"
	"huddle/internal/testbed"
	"huddle/internal/testbed/huddletest"
	"huddle/internal/testbed/mcptest"
)

const (
	hubIP  = "192.0.2.1" // of a range that is kept for examples
	oneWay = "25ms"
)

// A host is a machine whose huddle runs in a network namespace of its own. All are in
// one user namespace, so the test needs no root, and cannot change the real network.
type host struct {
	*huddletest.Machine
	holder string // the process that keeps the namespace
	root   string // of its clone
}

// newHost makes a host, in the user namespace of first or, if that is nil, in a new one.
func newHost(t *testing.T, first *host) *host {
	t.Helper()
	h := &host{Machine: huddletest.New(t)}
	h.Link("unshare", "nsenter", "sleep", systemTool("ip"), systemTool("tc"))
	hold := []string{"--net", "sh", "-c", "echo ready && exec sleep 3600"}
	cmd := h.Command(h.Home, "unshare", append([]string{"--user", "--map-root-user"}, hold...)...)
	if first != nil {
		cmd = first.inside("unshare", hold...)
	}
	h.Start(cmd).Await("ready") // if not, this system does not let a user make a user namespace
	h.holder = strconv.Itoa(cmd.Process.Pid)

	wrapper, program := filepath.Join(h.Bin, "huddle"), filepath.Join(h.Home, "huddle-itself")
	check(t, os.Rename(wrapper, program))
	h.Write(wrapper+".sh",
		fmt.Sprintf("#!/bin/sh\nexec nsenter %s '%s' \"$@\"\n", strings.Join(h.entry(), " "), program))
	h.Link("install")
	h.Run(h.Home, "install", wrapper+".sh", wrapper) // a program that this process had written could be busy in a fork
	h.ip(t, "link set dev lo up")
	return h
}

// systemTool finds a program that is not on every user's PATH.
func systemTool(name string) string {
	if path, err := exec.LookPath(filepath.Join("/usr/sbin", name)); err == nil {
		return path
	}
	return name
}

func (h *host) entry() []string {
	return []string{"--target", h.holder, "--user", "--net", "--preserve-credentials"}
}

func (h *host) inside(program string, args ...string) *exec.Cmd {
	return h.Command(h.Home, "nsenter", slices.Concat(h.entry(), []string{program}, args)...)
}

func (h *host) ip(t *testing.T, commands ...string) {
	t.Helper()
	if got := h.Feed(strings.Join(commands, "\n")+"\n", h.inside("ip", "-batch", "-")); got.Code != 0 {
		t.Fatalf("ip %q: %+v", commands, got)
	}
}

// wire joins a laptop to the hub's host by a link of its own, and reports whether the
// kernel has agreed to delay it.
func (h *host) wire(t *testing.T, laptop *host, n int) (delayed bool) {
	t.Helper()
	port, address := fmt.Sprint("port", n), fmt.Sprint("192.0.2.", n)
	h.ip(t, "link add name "+port+" type veth peer name uplink netns "+laptop.holder,
		"address add "+hubIP+" peer "+address+" dev "+port, "link set dev "+port+" up")
	laptop.ip(t, "address add "+address+" peer "+hubIP+" dev uplink", "link set dev uplink up")
	netem := func(on *host, device string) bool {
		return on.inside("tc", "qdisc", "add", "dev", device, "root", "netem", "delay", oneWay).Run() == nil
	}
	return netem(h, port) && netem(laptop, "uplink")
}

// certify writes a key and a certificate for the hub that is its own authority.
func certify(t *testing.T, h *host) (certificate, key string) {
	t.Helper()
	private, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	check(t, err)
	template := &x509.Certificate{
		NotAfter:              time.Now().Add(time.Hour),
		IPAddresses:           []net.IP{net.ParseIP(hubIP)},
		IsCA:                  true,
		BasicConstraintsValid: true,
	}
	signed, err := x509.CreateCertificate(rand.Reader, template, template, private.Public(), private)
	check(t, err)
	encoded, err := x509.MarshalPKCS8PrivateKey(private)
	check(t, err)
	certificate, key = filepath.Join(h.Home, "hub.crt"), filepath.Join(h.Home, "hub.key")
	h.Write(certificate, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed})))
	h.Write(key, string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: encoded})))
	return certificate, key
}

// threeHosts returns a hub's host, and the laptops of ana and ben, who have joined it
// over TLS and a delayed link.
func threeHosts(t *testing.T) (server, ana, ben *host) {
	t.Helper()
	server = newHost(t, nil)
	ana, ben = newHost(t, server), newHost(t, server)
	delayed := server.wire(t, ana, 2)
	delayed = server.wire(t, ben, 3) && delayed
	certificate, key := certify(t, server)
	addr := server.Serve("--addr", hubIP+":0", "--tls-cert", certificate, "--tls-key", key).Addr
	if !delayed {
		delay := filepath.Join(server.Bin, "delay")
		const source = "huddle/internal/testbed/cable/delay"
		build := huddletest.Go(t.Context(), "build", "-buildvcs=false", "-o", delay, source)
		if out, err := build.CombinedOutput(); err != nil {
			t.Fatalf("build the delay: %v\n%s", err, out)
		}
		addr = strings.TrimSpace(server.Start(server.inside(delay, hubIP+":0", addr, oneWay)).Await("\n"))
	}
	if !strings.HasPrefix(addr, hubIP+":") {
		t.Fatalf("the hub is at %q", addr)
	}

	origin := server.Repo("origin",
		map[string]string{"settings.txt": "limit = 10\n\n\n\nretries = 1\n", "README": "Hello\n"})
	for name, laptop := range map[string]*host{"ana": ana, "ben": ben} {
		laptop.root = filepath.Join(laptop.Home, "shop")
		laptop.Git(laptop.Home, "clone", "-q", origin, laptop.root)
		token := server.Run(server.Home, "huddle", "token", "create", name, "--team", "shop")
		for _, try := range []struct {
			args []string
			want string
		}{
			{[]string{"http://" + addr}, "--trusted-network"},
			{[]string{"https://" + addr}, "with --ca"},
			{[]string{"https://" + addr, "--ca", certificate}, "Joined team shop"},
		} {
			got := laptop.Feed(token,
				laptop.Command(laptop.root, "huddle", append([]string{"join", "--yes"}, try.args...)...))
			if !strings.Contains(got.Stdout+got.Stderr, try.want) {
				t.Fatalf("huddle join %q gave %+v, want %q", try.args, got, try.want)
			}
		}
	}
	return server, ana, ben
}

func TestATeamOnThreeHosts(t *testing.T) {
	t.Parallel()
	server, ana, ben := threeHosts(t)
	coder, rival := ana.Session(claude.Name, "coder", ana.root), ben.Session(claude.Name, "rival", ben.root)
	writer, reader := ana.Stdio(ana.root, "--agent", "writer"), ben.Stdio(ben.root, "--agent", "reader")
	reader.Collect()
	told := func(s *huddletest.Session, parts ...string) {
		t.Helper()
		testbed.Eventually(t, fmt.Sprintf("a hook tells of %q", parts),
			func() bool { return s.Read("README").Told(parts...) })
	}

	writer.Call("send_message", mcptest.Args{"to": "ben/reader", "text": "Good morning"})
	reader.Await("[message]", "ana/writer", "Good morning")
	ticket := reader.Call("ticket", mcptest.Args{"action": "open", "to": "ana/writer", "text": "Rotate the keys"}).ID
	writer.Await("[ticket]", "Rotate the keys")
	writer.Call("ticket", mcptest.Args{"action": "take", "id": ticket})

	// Ana's packets vanish. Her hooks have a deadline that a loaded machine can keep.
	coder.Start()
	server.ip(t, "link set dev port2 down")
	coder.Env = append(coder.Env, "HUDDLE_HOOK_TIMEOUT=3s")
	notices := []string{coder.Edit("settings.txt", "limit = 10", "limit = 4096").Notice}
	for range 5 {
		notices = append(notices, coder.Read("README").Notice)
	}
	if strings.Count(strings.Join(notices, "\n"), "Huddle: the team's hub") != 1 {
		t.Errorf("ana was told %q", notices)
	}
	for _, text := range []string{"First", "Second"} {
		if got := writer.Call("send_message", mcptest.Args{"to": "ben/reader", "text": text}); !got.Queued {
			t.Errorf("across a partition, a message gave %+v", got)
		}
	}
	writer.Call("ticket", mcptest.Args{"action": "close", "id": ticket, "text": "Rotated"})
	if got := rival.Edit("settings.txt", "limit = 10", "limit = 77"); got != (huddletest.Said{}) {
		t.Errorf("ben, who can know nothing of her edit, was told %+v", got)
	}
	reader.Call("send_message", mcptest.Args{"to": "ana/coder", "text": "Are you back?"})

	server.ip(t, "link set dev port2 up")
	reader.Await("[ticket]", "Rotated")
	told(coder, "[message]", "Are you back?")
	told(rival, "[conflict]", "ana/coder", "limit = 4096")
	var sent []string
	for _, e := range huddletest.JSON[team.Event](ben.Machine, ben.root, "log", "--all") {
		if e.Kind == team.Sent && e.Agent == "ana/writer" {
			sent = append(sent, e.Text)
		}
	}
	if diff := cmp.Diff([]string{"Good morning", "First", "Second"}, sent); diff != "" {
		t.Errorf("her messages (-want +got):\n%s", diff)
	}
}
