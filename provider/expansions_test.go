package provider_test

import (
	"path"
	"testing"

	"github.com/kubeapply/terraform-provider-kubeapply/internal/check"
)

func TestAnUpdateRendersAgainOnlyToGenerateAValue(t *testing.T) {
	s := newScene(t)
	s.chart("", check.Files{
		"templates/settings.yaml": `
apiVersion: v1
kind: ConfigMap
metadata: {name: settings}
data:
  colour: {{ .Values.colour | default "red" }}
  found: "{{ empty (lookup "v1" "ConfigMap" .Release.Namespace "looked-up") }}"
  first: {{ randAlphaNum 20 | quote }}
  {{ if .Values.second }}second: {{ randAlphaNum 21 | quote }}{{ end }}
`,
		"templates/hook.yaml": `{{ if and .Values.hook .Release.IsUpgrade }}
apiVersion: v1
kind: ConfigMap
metadata: {name: hook, annotations: {helm.sh/hook: pre-upgrade}}
data: {token: {{ randAlphaNum 22 | quote }}}
{{ end }}`,
	})
	s.apply()
	first := s.get("configmap/settings", ".data.first")

	// Each time that the profile is loaded, it looks the object up once.
	loads := func(values string) (count int) {
		s.chart(`values = ["`+values+`"]`, nil)
		s.proxy.Take()
		s.apply()
		for _, request := range s.proxy.Take() {
			if path.Base(request.Path) == "looked-up" {
				count++
			}
		}
		return count
	}
	check.Equal(t, loads("{colour: blue}"), 2)
	s.is("configmap/settings", ".data.colour", "blue")

	check.Equal(t, loads("{second: true}"), 3)
	check.Lacks(t, s.get("configmap/settings", ".data"), "StandIn")

	check.Equal(t, loads("{second: true, hook: true}"), 3)
	check.Lacks(t, s.get("configmap/hook", ".data.token"), "StandIn")
	s.is("configmap/settings", ".data.first", first)
}

func TestARefreshAndItsPlanAskForTheAPIVersionsOnce(t *testing.T) {
	s := newScene(t)
	s.chart("", askingChart)
	s.apply()
	s.proxy.Take()
	check.Succeeds(t, s.Run("plan", "-detailed-exitcode"))
	asked := map[string]int{}
	for _, request := range s.proxy.Take() {
		asked[request.Path]++
	}
	check.Equal(t, []int{asked["/version"], asked["/apis"]}, []int{1, 1})
}
