// Package express hands a hook's event to a running hub before the program's other
// packages are initialised. Their initialisers, those of the SDKs above all, cost
// several times what the hook itself does, and an agent waits for a hook at its
// every step.
//
// Go initialises the first package, by import path, whose imports are ready. This one
// imports only errors and syscall, so it comes before os and all that needs it; a test
// holds it to that. It knows no rule: it copies standard input to the hub, where the
// relay runs on its behalf, and copies the answer back. If there is no hub, or the hub
// declines, it has touched nothing, and the program starts as usual.
//
// It works on Linux only, where a process can read its arguments without package os,
// and the hub can look up who has called.
package express

// Socket is the name, in the state folder, of a socket that keeps messages whole.
const Socket = "hook.sock"

// MaxMessage bounds a message, in bytes.
const MaxMessage = 32 << 10

// The first byte of a message says what it is. The hub speaks first, and only to
// the very binary that it is itself, so the two sides cannot differ in version.
const (
	Accept  = 'a' // from the hub; then the seconds to wait for it at most, in one byte
	Begin   = 'b' // from the hook, which can then no longer go the usual way
	Input   = 'i' // from the hook; then some of standard input, or nothing at its end
	Output  = 'o' // from the hub; then something to print
	Printed = 'p' // from the hook
)

// Invocation reads a command line as the kernel keeps it, each argument ended by a
// zero byte. It recognises only the forms "hook CLIENT" and "hook CLIENT --home DIR".
func Invocation(commandLine string) (client, home string, ok bool) {
	var args []string
	for from, to := 0, 0; to < len(commandLine); to++ {
		if commandLine[to] == 0 {
			args, from = append(args, commandLine[from:to]), to+1
		}
	}
	switch {
	case len(args) == 3 && args[1] == "hook":
		return args[2], "", true
	case len(args) == 5 && args[1] == "hook" && args[3] == "--home":
		return args[2], args[4], true
	}
	return "", "", false
}
