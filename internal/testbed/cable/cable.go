// Package cable is a TCP proxy that plays a network: it delays, cuts and swallows
// what it carries, and records all that its clients send.
package cable

import (
	"bytes"
	"context"
	"net"
	"sync"
	"time"
)

// A Condition is how a cable treats what it is given.
type Condition int

// The conditions.
const (
	Sound     Condition = iota
	Cut                 // connections are closed at once
	BlackHole           // they stay open, and nothing gets through
	Swallow             // requests get through, and a connection is closed in place of its reply
)

// A Cable is safe for concurrent use.
type Cable struct {
	listener net.Listener
	tasks    sync.WaitGroup

	mu        sync.Mutex
	target    string
	condition Condition
	delay     time.Duration
	conns     map[net.Conn]bool
	sent      bytes.Buffer
	dialled   int
}

// To starts a cable from a free port of loopback to target. The caller closes it.
func To(ctx context.Context, target string) (*Cable, error) {
	l, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	return On(l, target), nil
}

// On is [To], from a listener.
func On(l net.Listener, target string) *Cable {
	c := &Cable{listener: l, target: target, conns: make(map[net.Conn]bool)}
	c.tasks.Go(func() {
		for {
			client, err := l.Accept()
			if err != nil {
				return
			}
			c.tasks.Go(func() { c.serve(client) })
		}
	})
	return c
}

// Addr returns the HOST:PORT to connect to.
func (c *Cable) Addr() string { return c.listener.Addr().String() }

// Close ends the cable and its connections.
func (c *Cable) Close() {
	c.listener.Close()
	c.Set(Cut)
	c.tasks.Wait()
}

// Set changes the condition. Connections that have lost bytes do not outlast it.
func (c *Cable) Set(condition Condition) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if condition == Cut || c.condition == BlackHole {
		for conn := range c.conns {
			conn.Close()
		}
	}
	c.condition = condition
}

// Delay holds bytes back for d in each direction.
func (c *Cable) Delay(d time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.delay = d
}

// Retarget leads new connections to another address.
func (c *Cable) Retarget(target string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.target = target
}

// Sent returns every byte that clients have sent, and how many connections they have made.
func (c *Cable) Sent() (data string, connections int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.sent.String(), c.dialled
}

func (c *Cable) serve(client net.Conn) {
	defer client.Close()
	c.mu.Lock()
	c.dialled++
	target, cut := c.target, c.condition == Cut
	c.conns[client] = true
	c.mu.Unlock()
	defer func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.conns, client)
	}()
	if cut {
		return
	}
	server, err := new(net.Dialer).DialContext(context.Background(), "tcp", target)
	if err != nil {
		return
	}
	c.tasks.Go(func() { c.carry(server, client, false) })
	c.carry(client, server, true)
}

// A packet is some bytes on their way.
type packet struct {
	data []byte
	due  time.Time
}

// carry copies one direction, and closes both ends when that is over.
func (c *Cable) carry(from, to net.Conn, outward bool) {
	packets := make(chan packet, 1024)
	defer close(packets)
	c.tasks.Go(func() {
		defer from.Close()
		defer to.Close()
		for p := range packets {
			time.Sleep(time.Until(p.due))
			_, _ = to.Write(p.data) // the other direction notices a closed end
		}
	})
	for buf := make([]byte, 32<<10); ; {
		n, err := from.Read(buf)
		c.mu.Lock()
		condition, due := c.condition, time.Now().Add(c.delay)
		if outward {
			c.sent.Write(buf[:n])
		}
		c.mu.Unlock()
		switch {
		case err != nil, condition == Swallow && !outward:
			return
		case condition != BlackHole:
			packets <- packet{bytes.Clone(buf[:n]), due}
		}
	}
}
