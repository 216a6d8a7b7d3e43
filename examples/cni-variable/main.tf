resource "kubeapply_profile" "cni" {
  source = "${path.module}/aws-node.yaml"
}
