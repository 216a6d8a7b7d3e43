package cluster

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/kubeapply/terraform-provider-kubeapply/internal/batch"
	"github.com/kubeapply/terraform-provider-kubeapply/internal/decide"
	"github.com/kubeapply/terraform-provider-kubeapply/internal/kube"
	"github.com/kubeapply/terraform-provider-kubeapply/internal/ssa"
	"github.com/kubeapply/terraform-provider-kubeapply/pkg/manifest"
)

// This file reads and writes the annotations that say which profiles declare an object. The rules for
// them are in internal/decide/sharing.go.

// claimsOf reads the claims on a live object, which may be nil.
func claimsOf(live *kube.Object) decide.Claims {
	return parseClaims(ssa.Annotation(live, manifest.AnnotationProfile), ssa.Annotation(live, manifest.AnnotationSharedWith))
}

func parseClaims(stamp, sharedWith string) decide.Claims {
	return decide.NewClaims(stamp, strings.Split(sharedWith, ","))
}

func claimsPatch(claims decide.Claims) map[string]any {
	annotations := map[string]any{manifest.AnnotationProfile: claims.Holder, manifest.AnnotationSharedWith: nil}
	if len(claims.SharedWith) > 0 {
		annotations[manifest.AnnotationSharedWith] = strings.Join(claims.SharedWith, ",")
	}
	return map[string]any{"annotations": annotations}
}

// handOver gives up the profile's claim on an object, if the object is still as it was read.
func (a *applier) handOver(ctx context.Context, id manifest.ID, live *kube.Object, claims decide.Claims) error {
	target, err := a.client.TargetOf(ctx, id)
	if err != nil {
		return err
	}
	a.memory.BeforeWrite(id.Key, live)
	_, err = ssa.SetMetadata(ctx, target, live, claimsPatch(claims))
	return err
}

// completeClaims writes the list of sharing profiles after an apply, which sets only the stamp. It
// keeps what others have changed in the list since the object was read as before.
func (a *applier) completeClaims(ctx context.Context, target kube.Target, before, after *kube.Object, claims decide.Claims) (*kube.Object, error) {
	var listed []string
	if before != nil && before.GetUID() == after.GetUID() {
		listed = strings.Split(ssa.Annotation(before, manifest.AnnotationSharedWith), ",")
	}
	added := batch.Filter(claims.SharedWith, func(profile string) bool { return !slices.Contains(listed, profile) })
	dropped := batch.Filter(listed, func(profile string) bool { return profile != "" && !slices.Contains(claims.SharedWith, profile) })
	if len(added)+len(dropped) == 0 {
		return after, nil
	}
	err := a.client.RepeatOn(ctx, target.ID, after, func(live *kube.Object) (err error) {
		if live == nil {
			return ssa.ErrDeleted
		}
		now := claimsOf(live)
		others := batch.Filter(append(now.SharedWith, added...), func(profile string) bool { return !slices.Contains(dropped, profile) })
		after, err = ssa.SetMetadata(ctx, target, live, claimsPatch(decide.NewClaims(now.Holder, others)))
		return err
	}, kube.OnConflict)
	return after, err
}

// returnTime bounds returnAdopted, which also runs after an interrupt or a timeout.
const returnTime = 20 * time.Second

// returnAdopted is for an apply that has failed. Objects that it took from another profile go back to that
// profile, so that they are as they were if the change is reverted or no state is saved.
func (a *applier) returnAdopted(ctx context.Context) {
	ctx, release := kube.Outlive(ctx, returnTime)
	defer release()
	me := a.inventory.profile
	_ = batch.Each(slices.Collect(maps.Keys(a.journal.taken)), func(id manifest.ID) error {
		earlier := a.journal.taken[id]
		if a.memory.Heard(id.Key, me)[earlier.Holder].LetsGo() {
			return nil
		}
		err := a.editMetadata(ctx, id, func(live *kube.Object) map[string]any {
			now := claimsOf(live)
			switch {
			case now.Holder == me:
				return claimsPatch(decide.NewClaims(earlier.Holder, append(now.SharedWith, earlier.Others(me)...)))
			case now.Includes(me):
				return claimsPatch(now.Without(me, ""))
			}
			return nil
		})
		if err != nil {
			a.notes.add(noteNotGivenBack, id.Ref()+" belongs to profile "+earlier.Holder)
			return err
		}
		a.journal.drop(id)
		return nil
	})
}
