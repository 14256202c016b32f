package rules

import "strings"

// ShellSafe reports whether a word means only itself in any shell.
func ShellSafe(word string) bool {
	return word != "" && word[0] != '-' && strings.Trim(word, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-") == ""
}

// Quote writes a name as one word of a command that is suggested.
func Quote(word string) string {
	if ShellSafe(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}
