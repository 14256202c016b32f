// Package trust keeps, outside the repository, what only the person may give:
// the key that signs their approvals, and the permissions that they have accepted.
// Anything that runs as the user can read both, so they stop a mistaken agent
// and not a hostile one.
package trust

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gofrs/flock"

	"huddle/internal/atomicfile"
	"huddle/internal/config"
	"huddle/internal/fault"
)

const (
	keyFile      = "playbook.key"
	acceptedFile = "accepted"
	// signaturePrefix is put before all that is signed, so that a signature is valid for nothing else.
	signaturePrefix = "huddle playbook approval\x00"
)

// A Store is what this machine's state folder holds about one playbook.
type Store struct {
	home config.Home
	dir  string
}

// Open returns the store of the playbook in a folder. It touches no file.
func Open(home config.Home, folder string) Store {
	return Store{home, home.Entry("playbooks", folder)}
}

// Path returns the path of a file that this machine keeps about the playbook,
// and makes its folder.
func (s Store) Path(name string) (string, error) {
	if err := s.home.Create(); err != nil {
		return "", err
	}
	return filepath.Join(s.dir, name), os.MkdirAll(s.dir, 0o700)
}

// Has reports whether this machine keeps a file of some name about the playbook.
func (s Store) Has(name string) bool {
	_, err := os.Stat(filepath.Join(s.dir, name))
	return err == nil
}

// Accepted returns the permissions that the person has accepted.
func (s Store) Accepted() ([]string, error) {
	data, err := os.ReadFile(filepath.Join(s.dir, acceptedFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return strings.FieldsFunc(string(data), func(r rune) bool { return r == '\n' }), err
}

// Accept makes these one-line permissions the accepted ones, in place of any others.
func (s Store) Accept(permissions []string) error {
	path, err := s.Path(acceptedFile)
	if err != nil {
		return err
	}
	return atomicfile.Write(path, []byte(strings.Join(permissions, "\n")+"\n"), 0o600)
}

// Digest returns a short hash that identifies these permissions.
func Digest(permissions []string) string {
	sum := sha256.Sum256([]byte(strings.Join(permissions, "\n")))
	return hex.EncodeToString(sum[:16])
}

func (s Store) readKey() (ed25519.PrivateKey, error) {
	path := s.home.Path(keyFile)
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	seed, err := hex.DecodeString(strings.TrimSpace(string(data)))
	if err != nil || len(seed) != ed25519.SeedSize {
		return nil, fault.New(fault.Unavailable, "%s is damaged; delete it, and approve again what is still open", path)
	}
	return ed25519.NewKeyFromSeed(seed), nil
}

// key returns the machine's key, making it on first use.
func (s Store) key() (ed25519.PrivateKey, error) {
	if err := s.home.Create(); err != nil {
		return nil, err
	}
	lock := flock.New(s.home.Path(keyFile + ".lock"))
	if err := lock.Lock(); err != nil {
		return nil, err
	}
	defer lock.Close()
	if key, err := s.readKey(); !errors.Is(err, fs.ErrNotExist) {
		return key, err
	}
	_, key, err := ed25519.GenerateKey(rand.Reader)
	if err != nil {
		return nil, err
	}
	return key, atomicfile.Write(s.home.Path(keyFile), []byte(hex.EncodeToString(key.Seed())+"\n"), 0o600)
}

func publicKeyHex(key ed25519.PrivateKey) string { return hex.EncodeToString(key[ed25519.SeedSize:]) }

// PublicKey returns the key by which other machines can check this one's signatures.
func (s Store) PublicKey() (string, error) {
	key, err := s.key()
	if err != nil {
		return "", err
	}
	return publicKeyHex(key), nil
}

// Sign signs a seal with the machine's key.
func (s Store) Sign(seal string) (string, error) {
	key, err := s.key()
	if err != nil {
		return "", err
	}
	return hex.EncodeToString(ed25519.Sign(key, []byte(signaturePrefix+seal))), nil
}

// Signed reports whether the machine's key, or one of the others, signed a seal.
func (s Store) Signed(seal, signature string, others []string) bool {
	if key, err := s.readKey(); err == nil {
		others = append([]string{publicKeyHex(key)}, others...)
	}
	sig, err := hex.DecodeString(signature)
	return err == nil && slices.ContainsFunc(others, func(text string) bool {
		key, err := hex.DecodeString(text)
		return err == nil && len(key) == ed25519.PublicKeySize && ed25519.Verify(key, []byte(signaturePrefix+seal), sig)
	})
}
