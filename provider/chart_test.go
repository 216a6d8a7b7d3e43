package provider_test

import (
	"testing"

	"github.com/kubeapply/terraform-provider-kubeapply/internal/check"
)

// chart makes the default profile one of the chart "shop", and writes some of that chart's files.
func (s *scene) chart(arguments string, files check.Files) {
	s.Helper()
	s.write("shop/Chart.yaml", "apiVersion: v2\nname: shop\nversion: 1.0.0\n")
	for name, text := range files {
		s.write("shop/"+name, text)
	}
	s.write("main.tf", "resource \"kubeapply_profile\" \"web\" {\nnamespace = \"$NS\"\nchart {\nname = \"./shop\"\n}\n"+arguments+"\n}\n")
}

func TestAChartIsPlannedAppliedChangedAndDestroyed(t *testing.T) {
	s := newScene(t)
	s.chart("", check.Files{
		"values.yaml": "colour: red\nextra: true\n",
		"templates/all.yaml": `
apiVersion: v1
kind: ConfigMap
metadata: {name: {{ .Release.Name }}}
data: {colour: {{ .Values.colour }}, home: {{ .Release.Namespace }}}
{{- if .Values.extra }}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: extra}}
{{- end }}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: kept, annotations: {helm.sh/resource-policy: keep}}}
`,
	})
	s.converge()
	s.is("configmap/shop", ".data", `{"colour":"red","home":"$NS"}`)

	s.chart(`values = [yamlencode({ colour = "blue", extra = null })]`, nil)
	s.says(s.converge().diffs(), "-  colour: red\n+  colour: blue", "TO BE DELETED")
	s.gone("configmap/extra")

	s.chart(`parameters = { colour = "green" }`, nil)
	s.planFails("give a chart its values in values")

	s.chart("", nil)
	s.destroy()
	s.gone("configmap/shop")
	s.exists("configmap/kept")
}
