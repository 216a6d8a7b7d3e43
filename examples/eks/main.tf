terraform {
  required_providers {
    kubeapply = { source = "terraform.local/kubeapply/kubeapply" }
  }
}

variable "cluster" {
  description = "An aws_eks_cluster resource or data source."
  type = object({
    name                  = string
    endpoint              = string
    certificate_authority = list(object({ data = string }))
  })
}

provider "kubeapply" {
  host                   = var.cluster.endpoint
  cluster_ca_certificate = var.cluster.certificate_authority[0].data

  exec {
    command = "aws"
    args    = ["eks", "get-token", "--cluster-name", var.cluster.name, "--output", "json"]
  }
}
