package provider

import "golang.org/x/sys/unix"

// commandLine returns a process's arguments, separated by NUL, or "".
func commandLine(pid int) string {
	arguments, _ := unix.SysctlRaw("kern.procargs2", pid)
	return string(arguments)
}
