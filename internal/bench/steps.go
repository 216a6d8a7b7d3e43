package main

import (
	"cmp"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kubeapply/terraform-provider-kubeapply/internal/testcluster"
	"github.com/kubeapply/terraform-provider-kubeapply/internal/testprogram"
	"github.com/kubeapply/terraform-provider-kubeapply/internal/testterraform"
	"github.com/kubeapply/terraform-provider-kubeapply/internal/workload"
)

var steps = []string{"apply from nothing", "plan, nothing changed", "apply, one image changed", "destroy"}

type bench struct {
	providerDir, settings string
	runs                  int
}

// median evens out a busy machine. kubectl needs no such care: it mostly waits for the network.
func (b bench) median(objects int) ([]measurement, error) {
	byStep := make([][]measurement, len(steps))
	for range b.runs {
		results, err := b.terraform(objects, 1)
		if err != nil {
			return nil, err
		}
		for i, result := range results {
			byStep[i] = append(byStep[i], result)
		}
	}
	medians := make([]measurement, len(steps))
	for i, results := range byStep {
		slices.SortFunc(results, func(x, y measurement) int { return cmp.Compare(x.seconds, y.seconds) })
		medians[i] = results[len(results)/2]
	}
	return medians, nil
}

func (b bench) terraform(objects, profiles int) ([]measurement, error) {
	return onNewRig(objects, profiles, func(r *rig) ([]*exec.Cmd, error) {
		workspace, err := testterraform.New("terraform", r.dir, filepath.Join(r.dir, "home"), b.providerDir)
		if err != nil {
			return nil, err
		}
		configuration := testterraform.Requirements + fmt.Sprintf(`provider "kubeapply" {
  config_path = "kubeconfig"
  %s
}
resource "kubeapply_profile" "bench" {
  count  = %d
  source = "manifests/${count.index}"
}`, b.settings, profiles)
		return []*exec.Cmd{
			workspace.Command("apply", "-auto-approve"),
			workspace.Command("plan", "-detailed-exitcode"),
			workspace.Command("apply", "-auto-approve"),
			workspace.Command("destroy", "-auto-approve"),
		}, testprogram.WriteFiles(r.dir, map[string]string{"main.tf": configuration})
	})
}

func (b bench) kubectl(objects int) ([]measurement, error) {
	return onNewRig(objects, 1, func(r *rig) (commands []*exec.Cmd, _ error) {
		for _, args := range []string{"apply --server-side", "diff --server-side --concurrency=16", "apply --server-side", "delete --wait=false"} {
			command := r.cluster.KubectlCommand(append(strings.Fields(args), "--kubeconfig=kubeconfig", "-f", "manifests/0")...)
			command.Dir = r.dir
			commands = append(commands, command)
		}
		return commands, nil
	})
}

// onNewRig times the steps on a control plane of their own, and checks that each had its effect.
func onNewRig(objects, profiles int, prepare func(*rig) ([]*exec.Cmd, error)) ([]measurement, error) {
	r, err := newRig()
	defer r.close()
	if err != nil {
		return nil, err
	}
	commands, err := prepare(r)
	if err != nil {
		return nil, err
	}
	var results []measurement
	for i, command := range commands {
		image := []string{"app:1", "app:1", "app:2", "app:2"}[i]
		if i%2 == 0 {
			if err := testprogram.WriteFiles(filepath.Join(r.dir, "manifests"), workload.Files("bench", objects, profiles, image)); err != nil {
				return nil, err
			}
		}
		result, err := r.measure(command)
		if err != nil {
			return nil, err
		}
		want := objects
		if i == len(commands)-1 {
			want, image = 0, ""
		}
		if err := verify(r.cluster, want, image); err != nil {
			return nil, fmt.Errorf("after %s: %w", steps[i], err)
		}
		results = append(results, result)
	}
	return results, nil
}

func verify(cluster *testcluster.ControlPlane, objects int, image string) error {
	names := cluster.Kubectl("", "get", "deployments,services,configmaps,serviceaccounts", "--all-namespaces", "--selector=app", "--output=name")
	first := cluster.Kubectl("", "get", "deployment/app-0", "--namespace=bench-0", "--ignore-not-found", "--output=jsonpath={..image}")
	if found := strings.Count(names.Stdout, "\n"); found != objects || first.Stdout != image || names.Code != 0 {
		return fmt.Errorf("found %d objects and the image %q, want %d and %q: %s", found, first.Stdout, objects, image, names.Stderr)
	}
	return nil
}
