package link

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"os"
	"path"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"huddle/internal/mask"
	"huddle/internal/station/machine"
)

// aliasPrefix starts the alias of a file or folder. With it the alias looks like a secret
// file's name, so a hub treats it as it would the real one.
const aliasPrefix = "secret-"

// fileAlias matches an alias. Its extension is one that [genericExtension] keeps.
var fileAlias = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(aliasPrefix + `[0-9a-f]{16}(?:\.[a-z]+)?`)
})

// fileNames gives aliases to files whose names may not leave the machine, so that a hub
// can apply its rules to them, and restores the names in what the hub says. It is safe
// for concurrent use.
type fileNames struct {
	machine machine.Machine
	path    string // of the file that keeps the names for later runs; "" keeps none
	log     *slog.Logger

	mu      sync.Mutex
	byAlias map[string]string
}

// A savedName is one line of the file of a [fileNames].
type savedName struct {
	Alias string `json:"alias"`
	Name  string `json:"name"`
}

func loadFileNames(m machine.Machine, path string, log *slog.Logger) *fileNames {
	n := &fileNames{machine: m, path: path, log: log, byAlias: make(map[string]string)}
	data, _ := os.ReadFile(path) // without it, each name is restored again once it has been sent
	for line := range bytes.Lines(data) {
		var saved savedName
		if json.Unmarshal(line, &saved) == nil {
			n.byAlias[saved.Alias] = saved.Name
		}
	}
	return n
}

// hide returns a slash-separated path with all but its first few elements replaced by
// aliases. Each stands for the path up to there, so a folder still holds its files.
func (n *fileNames) hide(file string, keep int) string {
	elements := strings.Split(file, "/")
	hidden := make([]string, len(elements))
	for i, name := range elements {
		if i < keep || strings.Trim(name, "*") == "" || fileAlias().FindString(name) == name {
			hidden[i] = name
			continue
		}
		key := strings.ToLower(strings.Join(elements[:i+1], "/")) // a hub ignores case in targets
		hidden[i] = aliasPrefix + n.machine.Digest(key) + genericExtension(name)
		n.remember(hidden[i], name)
	}
	return strings.Join(hidden, "/")
}

// genericExtension returns a name's extension if secret and ordinary files both have it,
// as with ".yaml". Keeping it lets a glob match the alias.
func genericExtension(name string) string {
	ext := strings.ToLower(path.Ext(name))
	if mask.SecretFile("secret"+ext) && !mask.SecretFile("plain"+ext) {
		return ext
	}
	return ""
}

func (n *fileNames) remember(alias, name string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.byAlias[alias] == name {
		return
	}
	n.byAlias[alias] = name
	if err := n.save(savedName{alias, name}); err != nil {
		n.log.Warn("after a restart, an alert may call a file by its alias", "error", err)
	}
}

func (n *fileNames) save(name savedName) error {
	if n.path == "" {
		return nil
	}
	f, err := os.OpenFile(n.path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	return errors.Join(json.NewEncoder(f).Encode(name), f.Close())
}

// restore replaces this machine's aliases in text by their names, as spell writes them.
func (n *fileNames) restore(text string, spell func(name string) string) string {
	if !strings.Contains(text, aliasPrefix) {
		return text
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	return fileAlias().ReplaceAllStringFunc(text, func(alias string) string {
		if name, ok := n.byAlias[alias]; ok {
			return spell(name)
		}
		return alias
	})
}

// restorePath undoes [fileNames.hide].
func (n *fileNames) restorePath(file string) string {
	return n.restore(file, func(name string) string { return name })
}

// restoreText restores the names in text for a reader, with control characters escaped.
func (n *fileNames) restoreText(text string) string { return n.restore(text, escapeControls) }

// restoreAll is [fileNames.restoreText] for every string in the value that a pointer points to.
func (n *fileNames) restoreAll(pointer any) {
	rewriteStrings(pointer, func(_, text string) string { return n.restoreText(text) })
}

func escapeControls(name string) string {
	quoted := strconv.Quote(name)
	return quoted[1 : len(quoted)-1]
}

// restoreJSON returns a response's body of JSON lines with the names in it restored.
func (n *fileNames) restoreJSON(body io.ReadCloser) io.ReadCloser {
	return &restoringBody{Closer: body, lines: bufio.NewReader(body), names: n}
}

// A restoringBody passes each line on as soon as it has come, so a stream stays live.
type restoringBody struct {
	io.Closer
	lines   *bufio.Reader
	names   *fileNames
	pending strings.Reader
	err     error // that ended the last line
}

func (b *restoringBody) Read(p []byte) (int, error) {
	for b.pending.Len() == 0 {
		if b.err != nil {
			return 0, b.err
		}
		var line string
		line, b.err = b.lines.ReadString('\n')
		b.pending.Reset(b.names.restore(line, func(name string) string {
			encoded, _ := json.Marshal(escapeControls(name)) // a string always encodes
			return string(encoded[1 : len(encoded)-1])
		}))
	}
	return b.pending.Read(p)
}
