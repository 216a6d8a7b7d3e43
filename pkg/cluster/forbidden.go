package cluster

import (
	"context"
	"errors"

	"github.com/kubeapply/terraform-provider-kubeapply/internal/batch"
	"github.com/kubeapply/terraform-provider-kubeapply/internal/decide"
	"github.com/kubeapply/terraform-provider-kubeapply/internal/kube"
	"github.com/kubeapply/terraform-provider-kubeapply/internal/ssa"
	"github.com/kubeapply/terraform-provider-kubeapply/pkg/manifest"
)

// With NoDryRun, a plan can be made with read-only credentials such as the role "view", which may
// read neither Secrets nor roles. Those objects are planned from their hashes. The refresh marks
// them, so that Terraform's second plan does the same even if its credentials could read them.

const (
	noteForbidden     = "Not compared, since these credentials may not read them"
	reasonNotCompared = "not compared"
)

// unlessForbidden drops the error of a read that has failed only for the objects in forbidden, where
// a plan can do without them.
func (c *Cluster) unlessForbidden(err error, forbidden map[manifest.Key]bool) error {
	switch {
	case len(forbidden) == 0:
		return err
	case c.options.NoDryRun:
		return nil
	}
	return errors.Join(err, errors.New("grant that right; or, to plan without comparing these objects, set server_dry_run = false"))
}

// readPermitted reads the objects that the plan may read, and returns those. It plans the others.
func (p *planner) readPermitted(ctx context.Context, items []*item) ([]*item, kube.Reading[*kube.Object], error) {
	for _, it := range batch.Filter(p.items, (*item).wasForbidden) {
		p.planForbidden(it)
	}
	items = batch.Filter(items, func(it *item) bool { return !it.wasForbidden() })
	reading, err := p.read(ctx, items)
	if err := p.unlessForbidden(err, reading.Forbidden); err != nil {
		return nil, reading, err
	}
	var permitted []*item
	for _, it := range items {
		if !reading.Forbidden[it.id.Key] {
			permitted = append(permitted, it)
			continue
		}
		p.planForbidden(it)
		if it.recorded != nil && p.factsOf(it).Changed() {
			p.setProvisional(it, "it cannot be read, and without a refresh the apply would not know that")
		}
	}
	return permitted, reading, nil
}

func (it *item) wasForbidden() bool { return it.recorded != nil && it.recorded.Forbidden }

// planForbidden shows the whole manifest of an object that has changed, since there is no diff.
func (p *planner) planForbidden(it *item) {
	p.notes.add(noteForbidden, it.id.Ref())
	if it.recorded != nil {
		it.uid = it.recorded.UID
	}
	facts := withLive(p.factsOf(it), nil)
	facts.Unreadable = true
	if decide.Object(facts).Action == decide.Skip {
		return
	}
	change := changeOf(it, assumedStep(p.factsOf(it)), ssa.Diff{After: it.content})
	if change.Action != Create && change.reason == "" {
		change.reason = reasonNotCompared
	}
	p.record(it, change)
}
