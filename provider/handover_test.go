package provider_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/kubeapply/terraform-provider-kubeapply/internal/check"
	"github.com/kubeapply/terraform-provider-kubeapply/internal/testcluster"
)

func TestAnObjectDeclaredTwiceStaysWithTheProfileThatTookIt(t *testing.T) {
	s := newScene(t)
	s.manifests(configMap("shared", "k: v"), configMap("own", "k: one"))
	s.converge()
	s.twoProfiles()
	s.write("first/a.yaml", configMap("shared", "k: v"))
	s.converge()
	before := s.uids("configmap/shared")
	s.manifests(configMap("shared", "k: v"), configMap("own", "k: two"))
	s.converge()
	s.manifests(configMap("own", "k: two"))
	s.converge()
	check.Equal(t, s.uids("configmap/shared"), before)
}

func TestAMoveBetweenUnorderedProfilesIsWarnedOfAndSpared(t *testing.T) {
	s := newScene(t)
	s.manifests(claim, configMap("a", "k: one"))
	s.converge()
	before := s.uids("pvc/data")
	s.write("main.tf", profileBlock("web", "manifests", "")+profileBlock("other", "other", ""))
	s.manifests(configMap("a", "k: two"))
	s.write("other/claim.yaml", claim)
	s.says(s.plan().output, "another profile declares", "PersistentVolumeClaim/$NS/data")

	// The old profile prunes after the new one has planned, but before it has written.
	planned, pruned := make(chan struct{}), make(chan struct{})
	plans, prunes := sync.OnceFunc(func() { close(planned) }), sync.OnceFunc(func() { close(pruned) })
	s.proxy.Intercept(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		switch writes := testcluster.Describe(r).Writes; {
		case writes && r.Method == http.MethodPatch && strings.HasSuffix(r.URL.Path, "/data"):
			plans()
			select {
			case <-pruned:
			case <-time.After(3 * time.Second):
			}
		case writes && strings.HasSuffix(r.URL.Path, "/a"):
			<-planned
		case r.Method == http.MethodDelete:
			defer prunes()
		}
		server.ServeHTTP(w, r)
	})
	s.applySaved()
	check.Equal(t, s.uids("pvc/data"), before)
}

// withOther adds the profile "other", and gives each of the two an object of its own.
func (s *scene) withOther(webArguments, otherArguments string) {
	s.write("main.tf", profileBlock("web", "manifests", webArguments)+profileBlock("other", "other", otherArguments))
	s.write("manifests/own.yaml", configMap("web", ""))
	s.write("other/own.yaml", configMap("other", ""))
}

const afterOther = "depends_on = [kubeapply_profile.other]"

func TestAnObjectThatOneOfTwoProfilesDropsEndsWithTheOther(t *testing.T) {
	each(t, map[string][2]string{
		"unordered":              {"", ""},
		"the remover goes last":  {"", "depends_on = [kubeapply_profile.web]"},
		"the remover goes first": {afterOther, ""},
	}, func(s *scene, order [2]string) {
		s.withOther(order[0], order[1])
		s.manifests(configMap("shared", ""))
		s.apply()
		before := s.uids("configmap/shared")
		s.write("other/shared.yaml", configMap("shared", ""))
		s.converge()
		s.write("manifests/own.yaml", configMap("web", "k: v")) // The object no longer counts as moved.
		s.converge()
		s.remove("other/shared.yaml")
		s.converge()
		// Only a remover that is planned before the other profile is refreshed cannot know of it.
		check.Equal(s, s.uids("configmap/shared") == before, order[0] == "")

		s.write("other/shared.yaml", configMap("shared", ""))
		s.converge()
		s.destroy()
		s.gone("configmap/shared")
	})
}

func TestAHandOverInTwoStepsSurvivesAChangeInTheFirst(t *testing.T) {
	s := newScene(t)
	s.withOther(afterOther, "")
	s.manifests(configMap("moves", "k: one"))
	s.converge()
	before := s.uids("configmap/moves")
	s.manifests(configMap("moves", "k: two"))
	s.write("other/moves.yaml", configMap("moves", "k: two"))
	s.converge()
	s.manifests()
	s.converge()
	check.Equal(t, s.uids("configmap/moves"), before)
	s.remove("other/moves.yaml")
	s.converge()
	s.gone("configmap/moves")
}

func TestAHandOverThatFailsCanBeRevertedOrResumed(t *testing.T) {
	s := newScene(t)
	s.withOther(afterOther, "")
	s.manifests(configMap("moves", ""))
	s.converge()
	before := s.uids("configmap/moves")
	fail := func() {
		s.manifests()
		s.write("other/new.yaml", join(configMap("moves", ""), deployment("refused", "app", "")))
		s.refuseWrites("refused")
		s.applyFails("injected Forbidden")
		s.proxy.Intercept(nil)
	}
	fail()
	s.manifests(configMap("moves", ""))
	s.remove("other/new.yaml")
	s.converge()
	fail()
	s.converge()
	check.Equal(t, s.uids("configmap/moves"), before)
	s.destroy()
	s.gone("configmap/moves")
}

func TestAnOrphanThatAnotherProfileDeclaresBecomesThatOnes(t *testing.T) {
	each(t, map[string][2]string{"first": {afterOther, ""}, "last": {"", "depends_on = [kubeapply_profile.web]"}}, func(s *scene, order [2]string) {
		s.withOther(order[0], order[1]+"\ndeletion_policy = \"orphan\"")
		s.manifests(configMap("shared", ""))
		s.apply()
		s.write("other/shared.yaml", configMap("shared", ""))
		s.apply()
		s.remove("other/shared.yaml")
		s.converge()
		s.destroy()
		s.gone("configmap/shared")
	})
}

func TestAProfileThatFailsKeepsWhatAnotherHasLetGo(t *testing.T) {
	s := newScene(t)
	s.withOther("", "wait = true")
	s.manifests(configMap("moves", ""))
	s.converge()
	s.manifests(configMap("gate", ""))
	s.write("other/new.yaml", join(configMap("moves", ""), job("fails", "app")))
	// The old profile prunes once the new one has the object, and before that one fails.
	taken := make(chan struct{})
	s.onWrite("gate", func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		<-taken
		server.ServeHTTP(w, r)
	})
	wait := s.startApply()
	s.awaitObject("job/fails")
	close(taken)
	s.awaitObject("configmap/gate")
	s.playKubelet("job-name=fails", "Failed")
	s.says(wait().Output(), "it has failed")
	s.destroy()
	s.gone("configmap/moves")
}

func TestADestroyLeavesWhatItsHolderOrphans(t *testing.T) {
	s := newScene(t)
	s.withOther(afterOther+"\ndeletion_policy = \"orphan\"", "")
	s.manifests(configMap("shared", ""))
	s.write("other/shared.yaml", configMap("shared", ""))
	s.converge()
	s.destroy()
	s.exists("configmap/shared")
}

func TestWhatOnlyTheSecondPlanHearsOfDoesNotUpsetIt(t *testing.T) {
	s := newScene(t)
	s.withOther("", "manifests = [terraform_data.hook.output]")
	hook := func(text string) {
		s.write("hook.tf", fmt.Sprintf(`resource "terraform_data" "hook" { input = %q }`, text))
	}
	hook("")
	s.manifests(configMap("a", "k: one"))
	s.converge()
	hook(s.serveWebhook("configmaps", func(map[string]any) verdict { return verdict{} }))
	s.manifests(configMap("a", "k: two"))
	s.plan()

	// The other profile has planned the webhook, but written nothing, when this one plans again.
	var reads atomic.Int64
	planned, replanned := make(chan struct{}), make(chan struct{})
	release := sync.OnceFunc(func() { close(replanned) })
	s.proxy.Intercept(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		switch path := r.URL.Path; {
		case r.Method == http.MethodGet && strings.Contains(path, "/mutatingwebhookconfigurations/") && reads.Add(1) == 2:
			close(planned)
			<-replanned
		case strings.HasSuffix(path, "/configmaps/a"):
			<-planned
			if testcluster.Describe(r).Writes {
				release()
			}
		}
		server.ServeHTTP(w, r)
	})
	defer time.AfterFunc(time.Minute, release).Stop() // In case this one never writes.
	s.applySaved()
}
