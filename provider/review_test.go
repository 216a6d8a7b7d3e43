package provider_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/kubeapply/terraform-provider-kubeapply/internal/check"
)

func TestByDefaultACreateIsCutAndAnUpdateIsWhole(t *testing.T) {
	s := newScene(t)
	large := func(value string) string {
		var data strings.Builder
		for i := range 500 {
			fmt.Fprintf(&data, "key%03d: %s, ", i, value)
		}
		return configMap("a", data.String())
	}
	s.manifests(large("old"))
	s.says(s.plan().diffs(), "more lines omitted)", "set max_diff_size = 0")
	s.applySaved()

	s.manifests(large("new"))
	diffs := s.plan().diffs()
	s.says(diffs, "+  key499: new")
	check.Lacks(t, diffs, "omitted")
}
