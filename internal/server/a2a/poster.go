package a2a

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"syscall"
	"time"

	"github.com/a2aproject/a2a-go/v2/a2a"

	"huddle/internal/bridge/wire/a2awire"
	"huddle/internal/server"
)

// postTimeout bounds one request to a webhook.
const postTimeout = 30 * time.Second

// A poster sends push notifications. The SDK's own speaks only 1.0, and behind a
// proxy checks the proxy's address in place of the webhook's.
type poster struct {
	client       *http.Client
	allowPrivate bool
}

func newPoster(allowPrivate bool) poster {
	var dialer net.Dialer
	if !allowPrivate {
		// This sees the address that is really dialled, whatever its name resolved to before.
		dialer.Control = func(_, address string, _ syscall.RawConn) error {
			if to, err := netip.ParseAddrPort(address); err != nil || isPrivate(to.Addr()) {
				return errPrivate(address)
			}
			return nil
		}
	}
	return poster{allowPrivate: allowPrivate, client: &http.Client{
		Transport:     &http.Transport{DialContext: dialer.DialContext, DisableKeepAlives: true},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Timeout:       postTimeout,
	}}
}

func errPrivate(host string) error {
	return refuse(a2a.ErrInvalidParams,
		"the webhook's address %s is private: "+
			"use a public one, or set allow_private_push = true in the hub's config.toml", host)
}

func isPrivate(addr netip.Addr) bool {
	addr = addr.Unmap().WithZone("")
	// Beyond what netip knows: "this network", carriers' and VPNs' shared space, the
	// IETF's own, benchmarking, reserved, and IPv6 prefixes that lead to IPv4.
	others := []string{
		"0.0.0.0/8",
		"100.64.0.0/10",
		"192.0.0.0/24",
		"198.18.0.0/15",
		"240.0.0.0/4",
		"64:ff9b::/32",
		"2002::/16",
	}
	contains := func(prefix string) bool { return netip.MustParsePrefix(prefix).Contains(addr) }
	return !addr.IsGlobalUnicast() || addr.IsPrivate() || slices.ContainsFunc(others, contains)
}

// check refuses at once what can be told from a webhook's URL alone.
func (p poster) check(webhook string) error {
	u, err := url.Parse(webhook)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" {
		return refuse(a2a.ErrInvalidParams, "the webhook's URL must start with https:// or http://, and name a host")
	}
	addr, err := netip.ParseAddr(u.Hostname())
	private := err == nil && isPrivate(addr) || server.IsLoopback(u.Hostname())
	if private && !p.allowPrivate {
		return errPrivate(u.Hostname())
	}
	return nil
}

// post sends a task to a webhook, once, in the version in which that was set.
func (p poster) post(ctx context.Context, config a2a.PushConfig, task *a2a.Task, legacy bool) error {
	var payload json.Marshaler = a2a.StreamResponse{Event: task}
	tokenHeader := "A2A-Notification-Token"
	if legacy {
		payload = a2awire.LegacyTask(task)
		tokenHeader = "X-A2A-Notification-Token"
	}
	body, err := payload.MarshalJSON()
	if err != nil {
		return err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, config.URL, bytes.NewReader(body))
	if err != nil {
		return err
	}
	req.Header.Set("Content-Type", "application/json")
	if config.Token != "" {
		req.Header.Set(tokenHeader, config.Token)
	}
	if auth := config.Auth; auth != nil && auth.Credentials != "" {
		req.Header.Set("Authorization", cmp.Or(auth.Scheme, "Bearer")+" "+auth.Credentials)
	}
	resp, err := p.client.Do(req)
	if err != nil {
		return errors.Unwrap(err) // without the URL, which may hold a secret
	}
	defer resp.Body.Close()
	if resp.StatusCode >= http.StatusMultipleChoices {
		return statusError(resp.StatusCode)
	}
	return nil
}

// A statusError is a webhook's answer other than success.
type statusError int

func (e statusError) Error() string {
	return fmt.Sprintf("the webhook answered %d %s", int(e), http.StatusText(int(e)))
}

// retryable reports whether a notification that has failed could succeed later.
func retryable(err error) bool {
	if status, ok := errors.AsType[statusError](err); ok {
		return status >= http.StatusInternalServerError || status == http.StatusTooManyRequests
	}
	_, refused := errors.AsType[*a2a.Error](err) // as a private address is
	return err != nil && !refused
}
