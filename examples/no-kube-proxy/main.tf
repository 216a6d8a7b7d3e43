resource "kubeapply_profile" "no_kube_proxy" {
  source = "${path.module}/kube-proxy.yaml"
}
