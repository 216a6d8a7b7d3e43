data "kubeapply_object" "api" {
  object = "Service/default/kubernetes"
  paths  = { address = "{.spec.clusterIP}" }
}

resource "kubeapply_profile" "settings" {
  namespace = "reading"
  manifests = [yamlencode({
    apiVersion = "v1"
    kind       = "ConfigMap"
    metadata   = { name = "settings" }
    data       = { api = data.kubeapply_object.api.values["address"] }
  })]
}
