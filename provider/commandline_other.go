//go:build !darwin

package provider

import (
	"fmt"
	"os"
)

// commandLine returns a process's arguments, separated by NUL, or "" where there is no /proc.
func commandLine(pid int) string {
	arguments, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid))
	return string(arguments)
}
