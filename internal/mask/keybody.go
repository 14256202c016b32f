package mask

import (
	"regexp"
	"strings"
	"sync"
)

// keyLine is the least length of a full line of a key in PEM or OpenSSH format.
const keyLine = 60

// nextKeyLine matches a line break, perhaps between string literals, and then in group 1
// or 2 a full or a last line of a key.
var nextKeyLine = sync.OnceValue(func() *regexp.Regexp {
	const lineBreak = `(?:\\r)?(?:\\n|["',+ \\\r]*\n)["',+\s]*`
	return regexp.MustCompile(`^` + lineBreak + `(?:([A-Za-z0-9+/]{60,}=*)|([A-Za-z0-9+/]{4,}=*)(?:\r?\n|$|\\n|…))`)
})

// maskKeyBodies masks the lines of a private key that are quoted without its header.
func maskKeyBodies(text string) string {
	r := redaction{text: text}
	for start := 0; start < len(text); start++ {
		end := skip(text, start, isBase64)
		padded := skip(text, end, func(c byte) bool { return c == '=' })
		switch run := text[start:end]; {
		case len(run) >= keyLine && isEncoded(run):
			end = keyBodyEnd(text, padded)
			if !isPublic(text[:start]) {
				r.mask(start, end)
			}
		case len(run) >= 10 && padded > end && isEncoded(run) && endsLine(text[padded:]) && startsLine(text[:start]):
			r.mask(start, padded)
		}
		start = end
	}
	return r.result()
}

// keyBodyEnd returns where a key's body ends, given where one of its full lines does.
func keyBodyEnd(text string, end int) int {
	for {
		switch at := nextKeyLine().FindStringSubmatchIndex(text[end:]); {
		case at == nil:
			return end
		case at[3] < 0:
			return end + at[5]
		default:
			end += at[3]
		}
	}
}

// isEncoded tells base64 from a hash in hexadecimal, a path and a long identifier. About
// two fifths of its characters are of each case, and two thirds differ in kind from the
// one before, where words keep to one kind.
func isEncoded(run string) bool {
	changes := 0
	for i := 1; i < len(run); i++ {
		if isLower(run[i-1]) != isLower(run[i]) || isUpper(run[i-1]) != isUpper(run[i]) {
			changes++
		}
	}
	mixesCase := min(count(run, isLower), count(run, isUpper)) >= len(run)/5
	return count(run, isDigit) > 0 && mixesCase && changes > len(run)*9/20
}

// isPublic reports whether the text before some base64 says that it is no secret.
func isPublic(before string) bool {
	before = strings.TrimRight(before, " \t\r\n")
	for _, label := range []string{
		"sha384-", "sha512-", "base64,", "CERTIFICATE-----", "PUBLIC KEY-----", "ssh-rsa", "ssh-ed25519",
	} {
		if strings.HasSuffix(before, label) {
			return true
		}
	}
	return false
}

func isBase64(c byte) bool { return isAlnum(c) || c == '+' || c == '/' }

// startsLine reports whether what follows before is the first thing on its line.
func startsLine(before string) bool {
	before = strings.TrimRight(before, " \t")
	return before == "" || before[len(before)-1] == '\n'
}

// endsLine reports whether after has nothing more on its first line, but for a comment.
func endsLine(after string) bool {
	after = strings.TrimLeft(after, " \t\r")
	return after == "" || after[0] == '\n' || after[0] == '#' || strings.HasPrefix(after, `\n`)
}
