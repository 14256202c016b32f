package config

import (
	"errors"
	"io/fs"
	"os"
	"strings"
	"unicode"

	"huddle/internal/fault"
)

// A Key says where to find a service's API key: never the key itself, so that
// settings are safe to show. A hub that a hook starts has none of its agent's
// variables, so only a file reaches it.
type Key struct {
	File string `toml:"api_key_file"`
	Env  string `toml:"api_key_env"`
}

// resolve makes the file's path absolute.
func (k Key) resolve(home Home) (_ Key, err error) {
	notInName := func(r rune) bool { return r != '_' && !unicode.IsUpper(r) && !unicode.IsDigit(r) }
	switch {
	case k.File != "" && k.Env != "":
		err = errors.New("set api_key_file or api_key_env, not both")
	case strings.ContainsFunc(k.Env, notInName): // it is not quoted, since it may be the key
		err = errors.New("api_key_env must be the name of a variable, in capitals, and not the key")
	case k.File != "":
		k.File, err = home.Resolve(k.File)
	}
	return k, err
}

// Read returns the key as it is now, or "" if neither a file nor a variable is named.
func (k Key) Read() (string, error) {
	key := os.Getenv(k.Env)
	source := k.Env
	if k.File != "" {
		data, err := ReadText(k.File)
		// The error leaves the path out, in case the user has put the key itself there.
		if failed, ok := errors.AsType[*fs.PathError](err); ok {
			err = failed.Err
		}
		if err != nil {
			return "", fault.New(fault.Unavailable, "there is no key: api_key_file cannot be read (%w)", err)
		}
		key = string(data)
		source = k.File
	}
	key = strings.TrimSpace(key)
	switch {
	case key == "" && k.File != "":
		return "", fault.New(fault.Unavailable, "there is no key: %s is empty", k.File)
	case key == "" && k.Env != "":
		return "", fault.New(fault.Unavailable,
			"there is no key: the hub has no %s. Set it for huddle serve, or name a file with api_key_file", k.Env)
	case strings.ContainsFunc(key, func(r rune) bool { return r <= ' ' || r > '~' || r == '"' || r == '\'' }):
		return "", fault.New(fault.Invalid, "%s must hold the key alone, on one line and without quotes", source)
	}
	return key, nil
}
