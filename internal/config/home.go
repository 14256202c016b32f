package config

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"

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

// Settings returns the path of config.toml.
func (h Home) Settings() string { return h.Path("config.toml") }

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
		return fault.New(fault.Invalid,
			"%s is shared between users, so it cannot be the state folder: name a folder inside it", h)
	}
	return os.Chmod(string(h), 0o700)
}

// Resolve makes a path in config.toml absolute. A relative one starts from the
// state folder.
func (h Home) Resolve(path string) (string, error) { return absolute(path, string(h)) }
