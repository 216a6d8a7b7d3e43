terraform {
  required_providers {
    kubeapply = { source = "terraform.local/kubeapply/kubeapply" }
  }
}

variable "kubeconfig" {
  description = "The kubeconfig of a cluster to try this on."
  type        = string
}

# All three use the kubeconfig's current context. For three clusters, give each a config_context.
provider "kubeapply" {
  alias       = "dev"
  config_path = var.kubeconfig
  environment = "dev"
}

provider "kubeapply" {
  alias       = "staging"
  config_path = var.kubeconfig
  environment = "staging"
}

provider "kubeapply" {
  alias       = "production"
  config_path = var.kubeconfig
  environment = "production"
}
