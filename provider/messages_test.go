package provider_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/kubeapply/terraform-provider-kubeapply/internal/check"
	"github.com/kubeapply/terraform-provider-kubeapply/internal/testcluster"
)

func TestAnImmutableChangeNamesItsFieldsAndItsFile(t *testing.T) {
	s := newScene(t)
	s.write("manifests/kustomization.yaml", "resources: [all.yaml]")
	s.manifests(job("once", "app:1"))
	s.apply()
	s.manifests(job("once", "app:2"))
	output := s.planFails("manifests/all.yaml:1: Job/$NS/once: spec.template: field is immutable; ",
		"spec.template.spec.containers[name=app].image", "kubeapply/recreate")
	check.Lacks(t, output, "IfNotPresent")
}

func TestANumberInPlaceOfATextIsExplained(t *testing.T) {
	s := newScene(t)
	s.createNamespace()
	s.manifests(deployment("web", "app", "env: [{name: PORT, value: 80}]"), configMap("a", "debug: true"))
	check.Lacks(t, s.planFails(`env[name="PORT"].value: expected string, got 80; quote it`, "data.debug: expected string, got true; quote it"), "valueUnstructured")
}

func TestAWebhooksStatusCodeIsNotTakenForTheServers(t *testing.T) {
	each(t, map[string]int{"401": http.StatusUnauthorized, "404": http.StatusNotFound, "413": http.StatusRequestEntityTooLarge}, func(s *scene, code int) {
		s.createNamespace()
		s.webhook("configmaps", configMap("sample", ""), func(map[string]any) verdict { return verdict{Denial: "the image is not signed", Code: code} })
		s.manifests(configMap("a", ""))
		check.Lacks(s, s.planFails("ConfigMap/$NS/a", "the image is not signed"), "credentials", "too large")
	})
}

func TestDroppingAStoredVersionNamesTheRemedy(t *testing.T) {
	s := newScene(t)
	s.manifests(crd())
	s.apply()
	s.manifests(strings.Replace(crd(), "name: v1", "name: v2", 1))
	check.Lacks(t, s.planFails("status.storedVersions", "storage: false"), "kubeapply/recreate")
}

func TestAnObjectThatIsTooLargeToStoreIsRefusedAtOnce(t *testing.T) {
	s := newScene(t)
	var data strings.Builder
	for i := range 12_000 {
		fmt.Fprintf(&data, "%s-%05d: %s, ", strings.Repeat("k", 60), i, strings.Repeat("v", 20))
	}
	s.createNamespace()
	s.manifests(configMap("large", data.String()))
	s.applyFails("ConfigMap/$NS/large", "managedFields", "split it")
	check.Equal(t, len(s.proxy.TakeWrites()), 1)
}

func TestASlowPluginBesideTheConfigurationIsAskedAgainForAnExpiredToken(t *testing.T) {
	s := newScene(t)
	s.write("plugin", `#!/bin/sh
token=`+testcluster.AdminToken+`
if [ ! -e asked ]; then : >asked; token=expired; /bin/sleep 1.5; fi
echo '{"apiVersion": "client.authentication.k8s.io/v1beta1", "kind": "ExecCredential", "status": {"token": "'$token'"}}'
`)
	check.NoError(t, os.Chmod(filepath.Join(s.Dir, "plugin"), 0o700))
	s.manifests(configMap("a", ""))
	s.apply()
	s.connect(fmt.Sprintf("host = %q\ncluster_ca_certificate = %q\nexec { command = \"${path.module}/plugin\" }", s.proxy.URL, s.cluster.CA))
	s.settled()
}

func TestEachKindOfErrorIsRetriedForItsOwnTime(t *testing.T) {
	s := newScene(t)
	s.createNamespace()
	s.manifests(configMap("a", ""))
	var writes atomic.Int64
	s.proxy.Intercept(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if !testcluster.Describe(r).Writes {
			server.ServeHTTP(w, r)
			return
		}
		switch writes.Add(1) {
		case 1:
			w.Header().Set("Retry-After", "2")
			w.WriteHeader(http.StatusTooManyRequests)
		case 2: // The token has expired meanwhile.
			testcluster.Refuse(w, http.StatusUnauthorized, "Unauthorized")
		default:
			server.ServeHTTP(w, r)
		}
	})
	s.apply()
}

func TestAnotherProfileIsNamedByItsSource(t *testing.T) {
	s := newScene(t)
	s.write("first/a.yaml", configMap("a", ""))
	s.write("main.tf", profileBlock("first", "first", ""))
	s.apply()
	s.twoProfiles()
	s.manifests(configMap("a", ""))
	s.says(s.plan().output, s.state()["kubeapply_profile.first"].ID+` (source "first")`)
}
