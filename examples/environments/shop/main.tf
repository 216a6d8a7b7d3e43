terraform {
  required_providers {
    kubeapply = { source = "terraform.local/kubeapply/kubeapply" }
  }
}

variable "namespace" {
  type = string
}

variable "image_tag" {
  type = string
}

variable "replicas" {
  type    = number
  default = 1
}

resource "kubeapply_profile" "shop" {
  source    = "${path.module}/manifests"
  namespace = var.namespace
  values    = [yamlencode({ version = var.image_tag, replicas = var.replicas })]
}
