resource "kubeapply_profile" "dns" {
  source = "${path.module}/coredns.yaml"
}
