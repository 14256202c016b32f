package config

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"huddle/internal/atomicfile"
	"huddle/internal/fault"
)

// A Home is the absolute path of the folder that holds Huddle's state.
type Home string

// FindHome returns the folder that flag names, else $HUDDLE_HOME, else the OS's
// per-user state folder. It need not exist.
func FindHome(flag string) (Home, error) {
	dir := flag
	if dir == "" {
		dir = os.Getenv("HUDDLE_HOME")
	}
	if dir == "" {
		base, err := userStateDir()
		if err != nil {
			return "", fmt.Errorf("find the state folder: %w; set HUDDLE_HOME", err)
		}
		dir = filepath.Join(base, "huddle")
	}
	dir, err := absolute(dir, "")
	return Home(dir), err
}

func userStateDir() (string, error) {
	switch runtime.GOOS {
	case "darwin":
		return os.UserConfigDir() // ~/Library/Application Support
	case "windows":
		return os.UserCacheDir() // %LocalAppData%
	}
	if dir := os.Getenv("XDG_STATE_HOME"); filepath.IsAbs(dir) {
		return dir, nil
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, ".local", "state"), err
}

// absolute resolves a path as a user would write it in a file, where no shell
// expands "~". A relative path starts from base, or the working folder.
func absolute(path, base string) (string, error) {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		home, err := os.UserHomeDir()
		return filepath.Join(home, rest), err
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(base, path)
	}
	return filepath.Abs(path)
}

// Path returns the path of a file in the folder.
func (h Home) Path(name string) string { return filepath.Join(string(h), name) }

// Entry returns the path that stands for a key, which may be any text, in one of
// the folder's subfolders.
func (h Home) Entry(dir, key string) string {
	sum := sha256.Sum256([]byte(key))
	return filepath.Join(string(h), dir, hex.EncodeToString(sum[:12]))
}

// Create makes the folder, and closes it to other users: its mode is all that
// guards the local socket.
func (h Home) Create() error {
	if err := os.MkdirAll(string(h), 0o700); err != nil {
		return err
	}
	if info, err := os.Stat(string(h)); err == nil && info.Mode()&fs.ModeSticky != 0 {
		return fault.New(fault.Invalid, "%s is shared between users, so it cannot be the state folder: name a folder inside it", h)
	}
	return os.Chmod(string(h), 0o700)
}

// TokenPrefix starts every token, so that one that strays into a text is masked.
const TokenPrefix = "huddle_"

// The files that hold bearer tokens.
const (
	OwnerToken  = "token"
	MCPToken    = "mcp-token"    // good for the coordination tools only
	BridgeToken = "bridge-token" // good for those and the bridge, which runs peers
)

// Token returns the token in the named file, making one if there is none. Only
// the holder of the hub's lock may call it.
func (h Home) Token(name string) (string, error) {
	data, err := readText(h.Path(name))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	if token := strings.TrimSpace(string(data)); token != "" {
		return token, nil
	}
	token := TokenPrefix + rand.Text()
	return token, atomicfile.Write(h.Path(name), []byte(token+"\n"), 0o600)
}
