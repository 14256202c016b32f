// Package machine tells this machine from the others of a team.
//
// Local identifiers (keys, paths, process ids) can be the same on two machines, and a path
// gives away more than a team needs. So each is sent to a hub as an alias, which is unique to
// the machine and reveals nothing of the identifier.
package machine

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"huddle/internal/config"
)

// An alias is the prefix, the machine's digits, a hyphen and its own digits.
const (
	prefix      = "m-"
	idDigits    = 10
	aliasDigits = 16

	// AliasLength is the length of every alias.
	AliasLength = len(prefix) + idDigits + 1 + aliasDigits
)

// A Machine is the identity of the machine that a state folder is on.
type Machine struct {
	ID  string // public, and the start of each of its aliases
	key []byte // never leaves, so that an alias cannot be tested against guesses
}

// Load returns the state folder's machine, making its key if there is none. Any
// number of processes may call it at once.
func Load(home config.Home) (Machine, error) {
	path := home.Path("machine")
	key, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		if err = create(home, path); err == nil || errors.Is(err, fs.ErrExist) {
			key, err = os.ReadFile(path)
		}
	}
	if err != nil {
		return Machine{}, fmt.Errorf("read this machine's key: %w", err)
	}
	m := Machine{key: key}
	m.ID = prefix + m.digest("")[:idDigits]
	return m, nil
}

// create writes a new key. It links a finished file into place, so that of several processes the first
// one wins.
func create(home config.Home, path string) error {
	if err := home.Create(); err != nil {
		return err
	}
	f, err := os.CreateTemp(string(home), ".machine.*.tmp")
	if err != nil {
		return err
	}
	defer os.Remove(f.Name())
	_, err = f.WriteString(rand.Text() + "\n")
	if err = errors.Join(err, f.Sync(), f.Close()); err != nil {
		return err
	}
	return os.Link(f.Name(), path)
}

func (m Machine) digest(s string) string {
	mac := hmac.New(sha256.New, m.key)
	mac.Write([]byte(s))
	return hex.EncodeToString(mac.Sum(nil))
}

// Alias returns the name that a hub knows a local identifier by, which is the same in every run. ""
// and any machine's alias are returned unchanged.
func (m Machine) Alias(local string) string {
	if local == "" || Of(local) != "" {
		return local
	}
	return m.ID + "-" + m.Digest(local)
}

// Digest returns 16 hexadecimal digits that stand for s, and that only this machine can compute.
func (m Machine) Digest(s string) string { return m.digest(s)[:aliasDigits] }

// Of returns the id of the machine that made an alias, or "" if s is not one.
func Of(s string) string {
	rest, ok := strings.CutPrefix(s, prefix)
	id, own, _ := strings.Cut(rest, "-")
	isHex := strings.Trim(id+own, "0123456789abcdef") == ""
	if !ok || !isHex || len(id) != idDigits || len(own) != aliasDigits {
		return ""
	}
	return prefix + id
}
