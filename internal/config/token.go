package config

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"strings"

	"huddle/internal/atomicfile"
)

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
	data, err := ReadText(h.Path(name))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	if token := strings.TrimSpace(string(data)); token != "" {
		return token, nil
	}
	token := TokenPrefix + rand.Text()
	return token, atomicfile.Write(h.Path(name), []byte(token+"\n"), 0o600)
}
