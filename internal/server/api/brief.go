package api

import (
	"bufio"
	"context"
	"io"
	"net"
	"net/http"
)

// NewBriefClient is [NewClient] for a process that makes a call or two and exits.
// It keeps no connection, so it needs no closing.
func NewBriefClient(dial func(context.Context) (net.Conn, error)) *Client {
	return NewRemoteClient(localBase, direct(dial), "")
}

// direct makes each request on a connection of its own, on the caller's goroutine.
// That spares a hook the threads that the goroutines of an [http.Transport] wake.
type direct func(context.Context) (net.Conn, error)

func (dial direct) RoundTrip(req *http.Request) (*http.Response, error) {
	conn, err := dial(req.Context())
	if err != nil {
		return nil, err
	}
	body := &connBody{conn: conn, release: context.AfterFunc(req.Context(), func() { conn.Close() })}
	var resp *http.Response
	if err = req.Write(conn); err == nil {
		resp, err = http.ReadResponse(bufio.NewReader(conn), req)
	}
	if err != nil {
		body.Close()
		return nil, err
	}
	body.Reader = resp.Body
	resp.Body = body
	return resp, nil
}

// A connBody is a response's body that takes its connection with it.
type connBody struct {
	io.Reader
	conn    net.Conn
	release func() bool
}

func (b *connBody) Close() error {
	b.release()
	return b.conn.Close()
}
