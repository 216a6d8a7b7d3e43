resource "kubeapply_profile" "database" {
  source    = "${path.module}/database"
  namespace = "outputs"

  # For a load balancer, the path would be {.status.loadBalancer.ingress[0].hostname}.
  output {
    name   = "address"
    object = "Service/outputs/database"
    path   = "{.spec.clusterIP}"
  }
}

resource "kubeapply_profile" "app" {
  source     = "${path.module}/app"
  namespace  = "outputs"
  parameters = { database = kubeapply_profile.database.outputs["address"] }
}
