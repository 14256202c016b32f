package proc

import (
	"os/exec"
	"time"
)

// Run runs a command from [exec.CommandContext] as the root of a [Tree], and leaves nothing of that running.
// When the command's context ends, the tree is asked to exit, and is killed after the grace. Started, if it is
// not nil, is called once the command has started.
func Run(cmd *exec.Cmd, grace time.Duration, started func(*Tree)) error {
	ready := make(chan *Tree, 1)
	cmd.Cancel = func() error {
		if tree := <-ready; tree != nil {
			tree.Terminate()
		}
		return nil
	}
	cmd.WaitDelay = grace
	tree, err := StartTree(cmd)
	if err != nil {
		close(ready)
		return err
	}
	defer tree.Kill()
	if started != nil {
		started(tree)
	}
	ready <- tree
	return cmd.Wait()
}
