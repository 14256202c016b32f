package worksync

import (
	"crypto/sha256"
	"fmt"
	"strings"

	"huddle/internal/conflict"
	"huddle/internal/lazy"
	"huddle/internal/mask"
)

// digest returns a salted hash of four bytes. Anyone who can compare two hashes can also
// test guesses against one, and a whole hash of a short secret would confirm the right
// guess. Four bytes still tell two texts apart, but fit one wrong guess in 2^32, and the
// salt makes published tables of hashes useless.
func digest(salt, text string) string {
	sum := sha256.Sum256([]byte("huddle\x00" + salt + "\x00" + text))
	return fmt.Sprintf("%.4x", sum)
}

// digestPrefix starts the IDs that [Digest] makes, and none of git's.
const digestPrefix = "digest-"

var digestID = lazy.Regexp(`^` + digestPrefix + `[0-9a-f]{24}$`)

// Digest returns the ID that stands for an uncommitted content which is not sent. At one
// path, equal contents have equal digests. The digest of a digest is itself.
func Digest(path string, id conflict.ID) conflict.ID {
	if IsDigest(id) {
		return id
	}
	return conflict.ID(digestPrefix + NameDigest(path) + digest(path, string(id)))
}

// IsDigest reports whether an ID was made by [Digest], and so is unknown to git.
func IsDigest(id conflict.ID) bool { return strings.HasPrefix(string(id), digestPrefix) }

// NameDigest returns the hash that is sent in place of a secret path. A station that has changed the
// same file recognises it.
func NameDigest(path string) string {
	return fmt.Sprintf("%.8x", sha256.Sum256([]byte("huddle path\x00"+path)))
}

// MaskLines returns a text with each line that holds a credential replaced by a digest of
// that line. Equal lines stay equal and different ones different, so masked texts merge
// as the originals do. It reports false if the result still looks like a secret.
func MaskLines(content []byte) (masked []byte, ok bool) {
	const rounds = 3 // replacing a line can change how its neighbours read
	text := string(content)
	if !mask.SecretText(text) {
		return content, true
	}
	for range rounds {
		text = maskLinesOnce(text)
		if !mask.SecretText(text) {
			return []byte(text), true
		}
	}
	return []byte(text), false
}

func maskLinesOnce(text string) string {
	// The whole text is masked first, because a private key spans many lines.
	intact := make(map[string]bool)
	for line := range strings.Lines(mask.Secrets(text)) {
		intact[line] = true
	}
	var out strings.Builder
	for line := range strings.Lines(text) {
		if intact[line] {
			out.WriteString(line)
			continue
		}
		body := strings.TrimRight(line, "\r\n")
		fmt.Fprintf(&out, "[masked line %s]%s", digest("line", body), line[len(body):])
	}
	return out.String()
}
