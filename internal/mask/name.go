package mask

import (
	"slices"
	"strings"
)

// A sensitivity is how surely a name stands for a credential.
type sensitivity int

const (
	harmless  sensitivity = iota // max_tokens, key
	related                      // TOKEN_URL, cacheKey: only a random value is one
	ambiguous                    // token, db_pass: these have other meanings in code
	sensitive                    // password, client_secret, apiKey
)

// hasStem reports whether a name can be more than harmless. It spares most names the
// cost of being split into words.
func hasStem(name string) bool {
	for i := 0; i+3 <= len(name); i++ {
		const lower = 0x20
		switch [3]byte{name[i] | lower, name[i+1] | lower, name[i+2] | lower} {
		case [3]byte{'p', 'a', 's'}, [3]byte{'p', 'w', 'd'}, [3]byte{'s', 'e', 'c'}, [3]byte{'t', 'o', 'k'},
			[3]byte{'k', 'e', 'y'}, [3]byte{'c', 'r', 'e'}, [3]byte{'a', 'u', 't'}:
			return true
		}
	}
	return false
}

// sensitivityOf judges a name by its last words, which say what the thing is:
// DB_PASSWORD is a password, and PASSWORD_FILE is a file.
func sensitivityOf(name string) sensitivity {
	words := wordsOf(name)
	if len(words) == 0 || slices.Contains(words, "public") || slices.Contains(words, "pub") {
		return harmless
	}
	last := words[len(words)-1]
	previous := ""
	if len(words) > 1 {
		previous = words[len(words)-2]
	}
	switch {
	case slices.Contains([]string{"no", "ask", "has", "is", "use", "show", "max", "num"}, words[0]):
		return harmless
	case isSecretWord(last), (last == "key" || last == "token") && qualifies(previous):
		return sensitive
	case strings.HasSuffix(last, "token"), last == "pass", last == "pwd":
		return ambiguous
	case last == "key" && previous != "", last == "auth", last == "credential", last == "credentials":
		return related
	case slices.ContainsFunc(words, isSecretWord), slices.Contains(words, "token"), strings.HasSuffix(previous, "key"):
		return related
	}
	return harmless
}

// isSecretWord reports whether a word names a credential, as "pgpassword" does.
func isSecretWord(word string) bool {
	for _, suffix := range []string{
		"password", "passwd", "passphrase", "secret", "apikey", "authtoken", "accesskey", "secretkey",
	} {
		if strings.HasSuffix(word, suffix) {
			return true
		}
	}
	return false
}

// qualifies reports whether a word makes a credential of the "key" or "token" after it.
func qualifies(word string) bool {
	switch word {
	case "api", "access", "auth", "secret", "private", "signing", "encryption", "master", "license",
		"refresh", "bearer", "bot":
		return true
	}
	return false
}

// wordsOf splits a name, in any case style, into lower-case words.
func wordsOf(name string) (words []string) {
	for i := 0; i < len(name); {
		end := skip(name, i, isUpper)
		if end-i > 1 && end < len(name) && isLower(name[end]) {
			end-- // the last capital starts the next word, as in APIKey
		} else {
			end = skip(name, end, isLower)
		}
		if end > i {
			words = append(words, strings.ToLower(name[i:end]))
		}
		i = max(end, i+1)
	}
	return words
}
