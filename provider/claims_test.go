package provider_test

import (
	"fmt"
	"testing"

	"github.com/kubeapply/terraform-provider-kubeapply/internal/check"
)

// claimingSet is a StatefulSet with a retention policy for its claims.
func claimingSet(replicas int, policy string) string {
	return with(statefulSet("1Gi"), fmt.Sprintf("spec: {replicas: %d, persistentVolumeClaimRetentionPolicy: {%s}}", replicas, policy))
}

func TestScalingDownAStatefulSetThatDeletesItsClaimsIsFlagged(t *testing.T) {
	shared.Needs(t, 27, "persistentVolumeClaimRetentionPolicy")
	s := newScene(t)
	s.manifests(claimingSet(1, "whenScaled: Delete"))
	s.apply()
	s.awaitObject("pod/db-0")
	s.exists("pvc/data-db-0")

	s.manifests(claimingSet(0, "whenScaled: Delete"))
	p := s.plan()
	s.has(p.Changes, map[string]string{"apps/v1.StatefulSet.$NS.db": "update: replicas 1 -> 0 [deletes data]"})
	s.says(p.output, "This plan deletes data", "update StatefulSet/$NS/db")
	s.applySaved()
	check.Eventually(t, "the claim is gone", func() bool { return s.kubectl("get", "pvc", "--output=name") == "" })
}
