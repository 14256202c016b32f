package openclaw

import (
	"crypto/ed25519"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"encoding/hex"
	"encoding/pem"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"

	"huddle/internal/atomicfile"
	"huddle/internal/fault"
	"huddle/internal/version"
)

// protocol is the version of the gateway's protocol.
const protocol = 4

// key returns the device's key, making one on first use. The gateway pairs with
// the key, so a file that cannot be read is never replaced.
func (p *peer) key() (ed25519.PrivateKey, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	data, err := os.ReadFile(p.keyFile)
	if errors.Is(err, fs.ErrNotExist) {
		data, err = newKey(p.keyFile)
	}
	if err != nil {
		return nil, fault.New(fault.Invalid, "cannot keep %s's device key: %w", name, err)
	}
	if block, _ := pem.Decode(data); block != nil {
		parsed, _ := x509.ParsePKCS8PrivateKey(block.Bytes)
		if key, ok := parsed.(ed25519.PrivateKey); ok {
			return key, nil
		}
	}
	return nil, fault.New(fault.Invalid,
		"%s is not an Ed25519 key in PEM: restore it, or remove it to pair anew", p.keyFile)
}

func newKey(path string) ([]byte, error) {
	_, key, err := ed25519.GenerateKey(nil)
	if err != nil {
		return nil, err
	}
	der, err := x509.MarshalPKCS8PrivateKey(key)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	data := pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der})
	return data, atomicfile.Write(path, data, 0o600)
}

// A challenge is the gateway's first event.
type challenge struct {
	Nonce string `json:"nonce"`
	Time  int64  `json:"ts"`
}

// A connectRequest answers a [challenge].
type connectRequest struct {
	MinProtocol int      `json:"minProtocol"`
	MaxProtocol int      `json:"maxProtocol"`
	Role        string   `json:"role"`
	Scopes      []string `json:"scopes"`
	Caps        []string `json:"caps"`
	Client      struct {
		ID       string `json:"id"`
		Name     string `json:"displayName"`
		Version  string `json:"version"`
		Platform string `json:"platform"`
		Mode     string `json:"mode"`
	} `json:"client"`
	Auth struct {
		Token string `json:"token,omitempty"`
	} `json:"auth"`
	Device struct {
		ID        string `json:"id"`
		PublicKey string `json:"publicKey"`
		Signature string `json:"signature"`
		SignedAt  int64  `json:"signedAt"`
		Nonce     string `json:"nonce"`
	} `json:"device"`
}

func (c challenge) answer(key ed25519.PrivateKey, token string) connectRequest {
	h := connectRequest{
		MinProtocol: protocol, MaxProtocol: protocol, Role: "operator",
		Scopes: []string{"operator.read", "operator.write", "operator.approvals"},
		Caps:   []string{"tool-events", "approvals"},
	}
	client, device := &h.Client, &h.Device
	client.ID, client.Mode = "cli", "cli" // from the gateway's closed lists
	client.Name = "Huddle"
	client.Version = version.String()
	client.Platform = runtime.GOOS
	h.Auth.Token = token

	public := key.Public().(ed25519.PublicKey)
	id := sha256.Sum256(public)
	device.ID = hex.EncodeToString(id[:])
	device.PublicKey = base64.RawURLEncoding.EncodeToString(public)
	device.SignedAt = c.Time
	device.Nonce = c.Nonce
	signed := strings.Join([]string{
		"v3", device.ID, client.ID, client.Mode, h.Role, strings.Join(h.Scopes, ","),
		strconv.FormatInt(c.Time, 10), token, c.Nonce, client.Platform, "",
	}, "|")
	device.Signature = base64.RawURLEncoding.EncodeToString(ed25519.Sign(key, []byte(signed)))
	return h
}
