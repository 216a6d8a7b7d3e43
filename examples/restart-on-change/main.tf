variable "password" {
  description = "Apply again with another value, and the plan says that the pods restart."
  type        = string
  default     = "only-an-example"
  ephemeral   = true
}

resource "kubeapply_profile" "web" {
  source              = "${path.module}/manifests"
  namespace           = "restart-on-change"
  sensitive_values_wo = yamlencode({ password = var.password })
}
