package express

import (
	"errors"
	"syscall"
)

func init() {
	if hub, ok := connect(); ok {
		go sendInput(hub)
		printOutput(hub)
		syscall.Exit(0)
	}
}

// connect returns a socket to a hub that has agreed to handle this process's event.
func connect() (hub int, ok bool) {
	const acceptWithin = 50e6 // nanoseconds; a hub that is slower is left to the usual way
	path, ok := socketPath()
	if !ok {
		return 0, false
	}
	hub, err := syscall.Socket(syscall.AF_UNIX, syscall.SOCK_SEQPACKET|syscall.SOCK_CLOEXEC, 0)
	if err != nil {
		return 0, false
	}
	if limitWaits(hub, acceptWithin) && syscall.Connect(hub, &syscall.SockaddrUnix{Name: path}) == nil {
		m := read(hub, make([]byte, 2))
		if len(m) == 2 && m[0] == Accept && limitWaits(hub, int64(m[1])*1e9) && write(hub, []byte{Begin}) {
			return hub, true
		}
	}
	syscall.Close(hub)
	return 0, false
}

// socketPath says where the hub is, if this process is a hook that has been told.
func socketPath() (string, bool) {
	file, err := syscall.Open("/proc/self/cmdline", syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return "", false
	}
	defer syscall.Close(file)
	_, home, ok := Invocation(string(read(file, make([]byte, 1<<10))))
	if home == "" {
		home, _ = syscall.Getenv("HUDDLE_HOME")
	}
	return home + "/" + Socket, ok && home != "" && home[0] == '/'
}

func limitWaits(socket int, nanoseconds int64) bool {
	limit := syscall.NsecToTimeval(nanoseconds)
	return syscall.SetsockoptTimeval(socket, syscall.SOL_SOCKET, syscall.SO_RCVTIMEO, &limit) == nil &&
		syscall.SetsockoptTimeval(socket, syscall.SOL_SOCKET, syscall.SO_SNDTIMEO, &limit) == nil
}

func sendInput(hub int) {
	message := make([]byte, MaxMessage)
	message[0] = Input
	for {
		await(syscall.Stdin, false)
		n := len(read(syscall.Stdin, message[1:]))
		if !write(hub, message[:1+n]) || n == 0 {
			return
		}
	}
}

// printOutput returns when the hub is done, or the client has stopped listening.
func printOutput(hub int) {
	buf := make([]byte, MaxMessage)
	for {
		m := read(hub, buf)
		if len(m) == 0 || !write(syscall.Stdout, m[1:]) || !write(hub, []byte{Printed}) {
			return
		}
	}
}

// read returns nothing at the end, and after an error or a time-out.
func read(fd int, buf []byte) []byte {
	for {
		if n, err := syscall.Read(fd, buf); !errors.Is(err, syscall.EINTR) {
			return buf[:max(n, 0)]
		}
	}
}

func write(fd int, data []byte) bool {
	for len(data) > 0 {
		if fd == syscall.Stdout {
			await(fd, true)
		}
		n, err := syscall.Write(fd, data)
		if err != nil && !errors.Is(err, syscall.EINTR) {
			return false
		}
		data = data[max(n, 0):]
	}
	return true
}

// await waits until a standard file is ready, since a client may have made it
// one that does not block.
func await(fd int, toWrite bool) {
	for err := error(syscall.EINTR); errors.Is(err, syscall.EINTR); {
		var readable, writable syscall.FdSet
		if toWrite {
			writable.Bits[0] = 1 << fd
		} else {
			readable.Bits[0] = 1 << fd
		}
		_, err = syscall.Select(fd+1, &readable, &writable, nil, nil)
	}
}
