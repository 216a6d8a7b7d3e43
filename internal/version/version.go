// Package version holds the release number that all three programs report.
package version

// Number is also read by the Makefile, which names the archives after it.
const Number = "0.1.0"
