package proc

import (
	"context"
	"os"
	"os/exec"
)

// Replace runs another program with this one's environment and standard files, and
// waits for it: Windows cannot turn one process into another.
func Replace(program string, args []string) error {
	cmd := exec.CommandContext(context.Background(), program, args...)
	cmd.Stdin = os.Stdin
	cmd.Stdout = os.Stdout
	cmd.Stderr = os.Stderr
	return cmd.Run()
}
