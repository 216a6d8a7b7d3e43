terraform {
  required_providers {
    kubeapply = { source = "terraform.local/kubeapply/kubeapply" }
  }
}

variable "cluster" {
  description = "A google_container_cluster resource or data source."
  type = object({
    endpoint    = string
    master_auth = list(object({ cluster_ca_certificate = string }))
  })
}

provider "kubeapply" {
  host                   = var.cluster.endpoint
  cluster_ca_certificate = var.cluster.master_auth[0].cluster_ca_certificate

  exec {
    command = "gke-gcloud-auth-plugin"
  }
}
