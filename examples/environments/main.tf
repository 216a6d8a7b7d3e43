variable "stable" {
  description = "The image tag that production runs."
  type        = string
  default     = "1.27"
}

variable "candidate" {
  description = "The image tag that dev and staging run."
  type        = string
  default     = "1.27"
}

module "dev" {
  source    = "./shop"
  providers = { kubeapply = kubeapply.dev }
  namespace = "shop-dev"
  image_tag = var.candidate
}

module "staging" {
  source    = "./shop"
  providers = { kubeapply = kubeapply.staging }
  namespace = "shop-staging"
  image_tag = var.candidate
}

module "production" {
  source    = "./shop"
  providers = { kubeapply = kubeapply.production }
  namespace = "shop-production"
  image_tag = var.stable
  replicas  = 3
}
