variable "namespace" {
  type    = string
  default = "wiki"
}

# This profile replaces:
#
# resource "helm_release" "wiki" {
#   name             = "docs"
#   chart            = "${path.module}/chart"
#   namespace        = var.namespace
#   create_namespace = true
#   values           = [yamlencode({ replicas = 2 })]
# }

resource "kubeapply_profile" "wiki" {
  namespace = var.namespace
  values    = [yamlencode({ replicas = 2 })]

  chart {
    name    = "${path.module}/chart"
    release = "docs"
  }
}

moved {
  from = helm_release.wiki
  to   = kubeapply_profile.wiki
}
