package cluster

import (
	"maps"
	"slices"
	"sync"

	"github.com/kubeapply/terraform-provider-kubeapply/internal/plaintext"
)

// Warning is one kind of remark, with a line for each object that it is about.
type Warning struct {
	Summary string
	Lines   []string
	// Advice says what to do. It is "" where the lines say that themselves.
	Advice string
}

const (
	noteServer       = "The API server has warnings"
	noteUnchecked    = "Not checked by the server until the apply"
	noteAdopted      = "Adopting objects that already exist, which this profile then updates and deletes"
	noteTaken        = "Adopting objects from another profile"
	noteHandOver     = "One profile removes what another profile declares"
	noteConflict     = "Profiles conflict over objects that they declare differently"
	noteNotGivenBack = "Objects could not be given back to their profile"
	noteUnreadable   = "Not compared, since a conversion webhook is down"
	noteKept         = "Objects were left in the cluster"
	noteLeftToOther  = "Objects were left in the cluster for another profile"
)

// notes collects warnings from many goroutines.
type notes struct {
	mu    sync.Mutex
	lines map[string][]string
}

func (n *notes) add(summary, line string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.lines == nil {
		n.lines = map[string][]string{}
	}
	n.lines[summary] = append(n.lines[summary], plaintext.Line(line))
}

func (n *notes) warnings() []Warning {
	n.mu.Lock()
	defer n.mu.Unlock()
	var warnings []Warning
	for _, summary := range slices.Sorted(maps.Keys(n.lines)) {
		warnings = append(warnings, Warning{Summary: summary, Advice: advice[summary], Lines: slices.Compact(slices.Sorted(slices.Values(n.lines[summary])))})
	}
	return warnings
}
