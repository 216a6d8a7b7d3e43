# This needs cert-manager with a ClusterIssuer called "default", and load balancers.
variable "release" {
  type    = string
  default = "1.0"
}

resource "kubeapply_profile" "edge" {
  source     = "${path.module}/manifests"
  namespace  = "waiting"
  parameters = { release = var.release }

  output {
    name   = "address"
    object = "Service/waiting/edge"
    path   = "{.status.loadBalancer.ingress[0].hostname}{.status.loadBalancer.ingress[0].ip}"
  }
}

# This stands for a DNS record. A new release changes only labels, and so leaves it alone.
resource "terraform_data" "dns_record" {
  triggers_replace = kubeapply_profile.edge.outputs["address"]
}

# cert-manager makes this Secret. Its keys can be awaited, but their values are never read.
data "kubeapply_object" "key_pair" {
  object     = "Secret/waiting/edge-tls"
  wait_for   = ["jsonpath={.data.tls\\.crt}"]
  paths      = { type = "{.type}" }
  depends_on = [kubeapply_profile.edge]
}

output "address" {
  value = terraform_data.dns_record.triggers_replace
}

output "key_pair_type" {
  value = data.kubeapply_object.key_pair.values["type"]
}
