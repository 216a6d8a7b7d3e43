// Package workload makes the manifests on which speed and request counts are measured.
package workload

import (
	"fmt"
	"strings"
)

const namespaces = 10

// Namespaces returns the manifests of the namespaces that Files uses.
func Namespaces(prefix string) string {
	var out strings.Builder
	for i := range namespaces {
		fmt.Fprintf(&out, "---\n{apiVersion: v1, kind: Namespace, metadata: {name: %s-%d}}\n", prefix, i)
	}
	return out.String()
}

// Files returns one file for each object, in the folders "0", "1" and so on, one for each profile.
// A quarter each are Deployments, Services, ConfigMaps and ServiceAccounts. The first Deployment
// has the given image.
func Files(prefix string, objects, profiles int, image string) map[string]string {
	files := make(map[string]string, objects)
	for i := range objects {
		app, kind := i/len(kinds), kinds[i%len(kinds)]
		if app > 0 {
			image = "app:1"
		}
		fill := strings.NewReplacer("NAMESPACE", fmt.Sprintf("%s-%d", prefix, app%namespaces), "NAME", fmt.Sprint("app-", app), "IMAGE", image)
		files[fmt.Sprintf("%d/%05d.yaml", i*profiles/objects, i)] = fill.Replace(metadata + kind)
	}
	return files
}

const metadata = `metadata:
  name: NAME
  namespace: NAMESPACE
  labels:
    app: NAME
`

var kinds = []string{`apiVersion: apps/v1
kind: Deployment
spec:
  replicas: 2
  selector:
    matchLabels:
      app: NAME
  template:
    metadata:
      labels:
        app: NAME
    spec:
      serviceAccountName: NAME
      containers:
      - name: app
        image: IMAGE
        ports:
        - containerPort: 8080
        envFrom:
        - configMapRef:
            name: NAME
        resources:
          requests:
            cpu: 100m
            memory: 128Mi
`, `apiVersion: v1
kind: Service
spec:
  selector:
    app: NAME
  ports:
  - name: http
    port: 80
    targetPort: 8080
`, `apiVersion: v1
kind: ConfigMap
data:
  LOG_LEVEL: info
  SERVICE: NAME
`, `apiVersion: v1
kind: ServiceAccount
`}
