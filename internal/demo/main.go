// Command demo takes an example through its life on a throwaway control plane.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"

	"github.com/kubeapply/terraform-provider-kubeapply/internal/testcluster"
	"github.com/kubeapply/terraform-provider-kubeapply/internal/testprogram"
	"github.com/kubeapply/terraform-provider-kubeapply/internal/testterraform"
	"github.com/kubeapply/terraform-provider-kubeapply/internal/version"
)

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: demo PROVIDER_FOLDER EXAMPLE_FOLDER")
	}
	if err := run(os.Args[1], os.Args[2]); err != nil {
		log.Fatal(err)
	}
}

func run(providerDir, example string) error {
	// An interrupt ends the step that is running. This process then still cleans up.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	dir, err := os.MkdirTemp("", "kubeapply-demo-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	workspace, err := prepare(dir, providerDir, example)
	if err != nil {
		return err
	}

	fmt.Println("==> Starting a control plane on loopback")
	cluster, err := testcluster.Start("*")
	if err != nil {
		return err
	}
	defer cluster.Stop()
	workspace.Env = append(workspace.Env, "TF_VAR_kubeconfig="+cluster.Kubeconfig)

	const look = "kubectl get deployments,services,configmaps --namespace=shop --output=wide"
	for _, step := range []string{
		"terraform init", "terraform plan -out=tfplan", "terraform apply tfplan", look,
		"terraform plan -out=tfplan -var=image_tag=1.28", "terraform apply tfplan", look,
		"terraform destroy -auto-approve",
	} {
		fmt.Printf("\n==> %s\n", step)
		words := strings.Fields(step)
		command := workspace.Command(words[1:]...)
		if words[0] == "kubectl" {
			command = cluster.KubectlCommand(words[1:]...)
		}
		result := testprogram.Run(command)
		if err := errors.Join(result.Err(), ctx.Err()); err != nil {
			return err
		}
		fmt.Print(result.Output())
	}
	fmt.Println("\n==> Done. Stopping the control plane")
	return nil
}

// prepare copies the example, and installs the provider for it alone.
func prepare(dir, providerDir, example string) (*testterraform.Workspace, error) {
	home, work := filepath.Join(dir, "home"), filepath.Join(dir, "work")
	plugin := filepath.Join(home, ".terraform.d/plugins", version.Address, version.Number, runtime.GOOS+"_"+runtime.GOARCH)
	return testterraform.InHome("terraform", work, home), errors.Join(os.CopyFS(work, os.DirFS(example)), os.CopyFS(plugin, os.DirFS(providerDir)))
}
