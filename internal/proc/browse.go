package proc

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"runtime"
	"time"
)

// Browse opens a URL with the program that $BROWSER names, or else as the system
// does. That may be the browser itself, so it is given only a moment to fail, and then
// left running.
func Browse(url string) error {
	opener := os.Getenv("BROWSER")
	args := []string{url}
	switch {
	case runtime.GOOS == "darwin":
		opener = cmp.Or(opener, "open")
	case runtime.GOOS == "windows" && opener == "":
		opener = "rundll32"
		args = []string{"url.dll,FileProtocolHandler", url}
	default:
		opener = cmp.Or(opener, "xdg-open")
	}
	cmd := exec.CommandContext(context.Background(), opener, args...)
	Detach(cmd)
	if err := cmd.Start(); err != nil {
		return err
	}
	ended := make(chan error, 1)
	go func() { ended <- cmd.Wait() }()
	select {
	case err := <-ended:
		return err
	case <-time.After(time.Second):
		return nil
	}
}
