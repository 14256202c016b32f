package rules

import "strings"

// ShellSafe reports whether a word needs no quoting in any shell, and cannot be taken for a flag.
func ShellSafe(word string) bool {
	const safe = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-"
	return word != "" && word[0] != '-' && strings.Trim(word, safe) == ""
}

// Quote quotes a word, if need be, for use in a suggested shell command.
func Quote(word string) string {
	if ShellSafe(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}
