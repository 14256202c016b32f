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

// A Reloader is safe for concurrent use.
type Reloader struct {
	files [2]string // of the chain and of the key
	log   *slog.Logger

	mu      sync.Mutex
	current *tls.Certificate
	read    [2]version // of the files, when they were last tried
}

// A version tells a file from what it was.
type version struct{ changed, size int64 }

// Load reads a certificate chain and its key, both in PEM.
func Load(certFile, keyFile string, log *slog.Logger) (*Reloader, error) {
	k := &Reloader{files: [2]string{certFile, keyFile}, log: log}
	if err := k.refreshLocked(); err != nil {
		return nil, fault.New(fault.Invalid, "cannot use the certificate %s with the key %s (%w): give a PEM chain and its unencrypted PEM key", certFile, keyFile, err)
	}
	return k, nil
}

// Get is for [tls.Config.GetCertificate]. While the files do not make a pair, as in
// the middle of a renewal, it keeps to the last that did.
func (k *Reloader) Get(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if err := k.refreshLocked(); err != nil {
		k.log.Warn("keeping the old TLS certificate", "error", err)
	}
	return k.current, nil
}

func (k *Reloader) refreshLocked() error {
	var now [2]version
	for i, file := range k.files {
		if info, err := os.Stat(file); err == nil {
			now[i] = version{info.ModTime().UnixNano(), info.Size()}
		}
	}
	if now == k.read && k.current != nil {
		return nil
	}
	k.read = now
	pair, err := tls.LoadX509KeyPair(k.files[0], k.files[1])
	if err == nil {
		k.current = &pair
	}
	return err
}

// Host returns a name or address that the certificate is good for.
func (k *Reloader) Host() string {
	k.mu.Lock()
	defer k.mu.Unlock()
	for _, name := range k.current.Leaf.DNSNames {
		if !strings.HasPrefix(name, "*") {
			return name
		}
	}
	if ips := k.current.Leaf.IPAddresses; len(ips) > 0 {
		return ips[0].String()
	}
	return "localhost"
}
