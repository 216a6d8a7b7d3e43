resource "kubeapply_profile" "web" {
  source    = "manifests"
  namespace = "released"
  values    = ["colour: blue"]

  output {
    name   = "colour"
    object = "ConfigMap/released/settings"
    path   = "{.data.colour}"
  }
}
