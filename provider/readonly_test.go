package provider_test

import (
	"fmt"
	"testing"

	"github.com/kubeapply/terraform-provider-kubeapply/internal/check"
	"github.com/kubeapply/terraform-provider-kubeapply/internal/testcluster"
)

func TestTheViewRoleCanPlanAProfileWithSecrets(t *testing.T) {
	s := newScene(t)
	// The kubeconfig is read again at apply, so a saved plan can be applied with other credentials.
	as := func(token string) {
		s.write("kubeconfig", fmt.Sprintf(`{current-context: c, contexts: [{name: c, context: {cluster: c, user: u}}], users: [{name: u, user: {token: %s}}],
  clusters: [{name: c, cluster: {server: %q, certificate-authority-data: %s}}]}`, token, s.proxy.URL, encode(s.cluster.CA)))
	}
	const local = "config_path = \"kubeconfig\"\nserver_dry_run = false\n"
	const warning = "Not compared, since these credentials may not read them"
	s.connect(local)
	s.createNamespace()
	s.create(roleBinding("alice", "ClusterRole", "view", "alice"))
	check.Eventually(t, "the binding is in force", func() bool {
		return s.cluster.Kubectl("", "auth", "can-i", "get", "deployments.apps", "--as=alice", "--namespace", s.ns).Code == 0
	})
	planAsViewerAndApply := func() plan {
		as(testcluster.AliceToken)
		p := s.plan()
		as(testcluster.AdminToken)
		s.applySaved()
		s.settled()
		as(testcluster.AliceToken)
		return p
	}
	web := annotated(deployment("web", "app:1", "envFrom: [{secretRef: {name: db}}]"), `kubeapply/restart-on-change: "true"`)
	s.manifests(web, secret("db", "password: one"), secret("b", "k: v"), secret("c", "k: v"), role("Role", "reader"), configMap("a", "k: one"))
	s.says(planAsViewerAndApply().output, warning, "Secret/$NS/db", "Role/$NS/reader")
	s.says(check.Succeeds(t, s.Run("plan", "-detailed-exitcode")), warning, "Secret/$NS/db", "Role/$NS/reader")

	s.manifests(web, secret("db", "password: one"), secret("b", "k: v, more: hunter2"), role("Role", "reader"), configMap("a", "k: two"))
	p := planAsViewerAndApply()
	s.has(p.Changes, map[string]string{"v1.ConfigMap.$NS.a": "update: data.k", "v1.Secret.$NS.b": "update: not compared", "v1.Secret.$NS.c": "delete"})
	s.says(p.diffs(), "NOT COMPARED", "more: (sensitive)")
	check.Lacks(t, p.output, "hunter2", encode("hunter2"))
	s.is("secret/b", ".data.more", encode("hunter2"))

	s.connect(local + "force_diffs = false")
	s.settled()
	s.connect(`config_path = "kubeconfig"`)
	s.planFails("Secret/$NS/db", "server_dry_run = false")
	s.connect(local)
	s.profile("no_diff = true")
	s.says(planAsViewerAndApply().output, "Plan:")
	s.says(check.Succeeds(t, s.Run("plan", "-detailed-exitcode")), warning)

	// An apply never passes over what it cannot read.
	s.profile("")
	s.applyFails("Secret/$NS/db", "cannot get")
}
