terraform {
  required_providers {
    kubeapply = { source = "terraform.local/kubeapply/kubeapply" }
  }
}

provider "kubeapply" {
  config_path = "~/.kube/config"

  # For templates: .Cluster, .Region and .Environment.
  cluster_name = "blue"
  region       = "eu-west-1"
  environment  = "staging"
}
