resource "kubeapply_profile" "web" {
  source    = "${path.module}/manifests"
  namespace = "web"

  # Typed values, and plain strings.
  values     = [yamlencode({ replicas = 2 })]
  parameters = { version = "1.27" }

  timeouts {
    update = "20m"
  }
}
