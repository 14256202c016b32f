package proc

import (
	"path/filepath"
	"strings"
	"unsafe"

	"golang.org/x/sys/windows"
)

// Find looks up a running process.
func Find(pid int) (Process, bool) {
	h, err := windows.OpenProcess(windows.PROCESS_QUERY_LIMITED_INFORMATION, false, uint32(pid))
	if err != nil {
		return Process{}, false
	}
	defer windows.CloseHandle(h)
	var (
		created, exited, kernel, user windows.Filetime
		info                          windows.PROCESS_BASIC_INFORMATION
		image                         [windows.MAX_PATH]uint16
		length                        = uint32(len(image))
	)
	if windows.GetProcessTimes(h, &created, &exited, &kernel, &user) != nil {
		return Process{}, false
	}
	size := uint32(unsafe.Sizeof(info))
	err = windows.NtQueryInformationProcess(h, windows.ProcessBasicInformation, unsafe.Pointer(&info), size, nil)
	if err != nil || info.ExitStatus != windows.STATUS_PENDING {
		return Process{}, false
	}
	p := Process{PID: pid, Parent: int(info.InheritedFromUniqueProcessId), started: created.Nanoseconds()}
	if windows.QueryFullProcessImageName(h, 0, &image[0], &length) == nil {
		p.Name = strings.TrimSuffix(strings.ToLower(filepath.Base(windows.UTF16ToString(image[:]))), ".exe")
	}
	return p, true
}
