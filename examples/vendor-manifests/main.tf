resource "kubeapply_profile" "ingress" {
  # A short stand-in for the deploy.yaml that ingress-nginx publishes. The real file, or its URL,
  # works with the same arguments.
  source = "${path.module}/deploy.yaml"
  images = { "registry.k8s.io/" = "mirror.example.com/k8s/" }

  patch {
    target = "Deployment/ingress-nginx-controller"
    content = yamlencode({
      spec = { template = { spec = { tolerations = [{ key = "dedicated", value = "ingress" }] } } }
    })
  }
}
