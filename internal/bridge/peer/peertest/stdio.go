package peertest

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
)

// Serve passes each line of a fake agent's input to handle, decoded, until it ends.
func Serve[T any](handle func(T)) {
	for lines := bufio.NewReader(os.Stdin); ; {
		var message T
		line, err := lines.ReadBytes('\n')
		if err != nil || json.Unmarshal(line, &message) != nil {
			return
		}
		handle(message)
	}
}

// Print writes a line of a fake agent's output, with each %s a value as JSON.
func Print(format string, values ...any) { fmt.Println(JSON(format, values...)) }

// JSON fills in a format, with each %s a value as JSON.
func JSON(format string, values ...any) string {
	encoded := make([]any, len(values))
	for i, value := range values {
		encoded[i], _ = json.Marshal(value) // the test that reads it fails
	}
	return fmt.Sprintf(format, encoded...)
}

// Script returns the command of a fake agent that is a shell script. In it, hear
// waits for a line, and say writes each of its arguments as one.
func Script(script string) []string {
	return []string{
		"/bin/sh",
		"-c",
		`hear() { read -r line || exit; }; say() { printf '%s\n' "$@"; }` + "\n" + script + "\nhear",
	}
}
