terraform {
  required_providers {
    kubeapply = { source = "terraform.local/kubeapply/kubeapply" }
  }
}

variable "greeting" {
  type    = string
  default = "hello"
}

resource "kubeapply_profile" "web" {
  source     = "${path.module}/manifests"
  namespace  = "from-terraform"
  parameters = { greeting = var.greeting }
}
