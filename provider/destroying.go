package provider

import (
	"os"
	"slices"
	"strings"
)

// isDestroying reports whether Terraform was asked for a destroy.
//
// To refresh before a destroy, Terraform makes an ordinary plan, throws it away, and yet stops at
// its errors. Nothing in the protocol marks that plan, so the command line is all there is to go
// by. Where it cannot be read, `terraform destroy -refresh=false` skips that plan.
func isDestroying() bool {
	return slices.ContainsFunc(strings.Split(commandLine(os.Getppid()), "\x00"), func(argument string) bool {
		return strings.TrimSuffix(strings.TrimLeft(argument, "-"), "=true") == "destroy"
	})
}
