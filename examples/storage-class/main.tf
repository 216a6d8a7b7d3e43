resource "kubeapply_profile" "storage" {
  source = "${path.module}/gp2.yaml"
}
