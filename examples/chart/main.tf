variable "replicas" {
  type    = number
  default = 2
}

resource "kubeapply_profile" "shop" {
  namespace = "chart-example"
  chart {
    name = "${path.module}/shop"
  }
  values = [yamlencode({ replicas = var.replicas })]
}
