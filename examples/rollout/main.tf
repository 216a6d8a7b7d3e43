variable "image_tag" {
  type    = string
  default = "1.27"
}

resource "kubeapply_profile" "web" {
  source     = "${path.module}/manifests"
  namespace  = "rollout"
  parameters = { version = var.image_tag }
  wait       = true
}
