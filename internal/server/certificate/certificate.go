// Package certificate serves a TLS certificate from files that are renewed in place.
package certificate

import (
	"crypto/tls"
	"log/slog"
	"os"
	"strings"
	"sync"

	"huddle/internal/fault"
)

// A Reloader holds a certificate, and reads it again when its files change. It is safe for concurrent
// use.
type Reloader struct {
	files [2]string // of the chain and of the key
	log   *slog.Logger

	mu      sync.Mutex
	current *tls.Certificate
	read    [2]version // of the files, when they were last tried
}

// A version is a file's modification time and size, which show whether it has changed.
type version struct{ changed, size int64 }

// Load reads a certificate chain and its key, both in PEM.
func Load(certFile, keyFile string, log *slog.Logger) (*Reloader, error) {
	r := &Reloader{files: [2]string{certFile, keyFile}, log: log}
	if err := r.refreshLocked(); err != nil {
		return nil, fault.New(fault.Invalid,
			"cannot use the certificate %s with the key %s (%w): give a PEM chain and its unencrypted PEM key",
			certFile, keyFile, err)
	}
	return r, nil
}

// Get is for [tls.Config.GetCertificate]. While the files do not make a pair, as in
// the middle of a renewal, it keeps to the last that did.
func (r *Reloader) Get(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if err := r.refreshLocked(); err != nil {
		r.log.Warn("keeping the old TLS certificate", "error", err)
	}
	return r.current, nil
}

func (r *Reloader) refreshLocked() error {
	var now [2]version
	for i, file := range r.files {
		if info, err := os.Stat(file); err == nil {
			now[i] = version{info.ModTime().UnixNano(), info.Size()}
		}
	}
	if now == r.read && r.current != nil {
		return nil
	}
	r.read = now
	pair, err := tls.LoadX509KeyPair(r.files[0], r.files[1])
	if err == nil {
		r.current = &pair
	}
	return err
}

// Host returns a name or address that the certificate is good for.
func (r *Reloader) Host() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, name := range r.current.Leaf.DNSNames {
		if !strings.HasPrefix(name, "*") {
			return name
		}
	}
	if ips := r.current.Leaf.IPAddresses; len(ips) > 0 {
		return ips[0].String()
	}
	return "localhost"
}
