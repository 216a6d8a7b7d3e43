terraform {
  required_providers {
    kubeapply = { source = "terraform.local/kubeapply/kubeapply" }
  }
}

variable "cluster" {
  description = "An azurerm_kubernetes_cluster resource or data source."
  type = object({
    kube_config = list(object({ host = string, cluster_ca_certificate = string }))
  })
}

provider "kubeapply" {
  host                   = var.cluster.kube_config[0].host
  cluster_ca_certificate = var.cluster.kube_config[0].cluster_ca_certificate

  # The server ID is the same for every AKS cluster that uses Entra ID.
  exec {
    command = "kubelogin"
    args    = ["get-token", "--login", "azurecli", "--server-id", "6dae42f8-4368-4678-94ff-3960e28e3630"]
  }
}
