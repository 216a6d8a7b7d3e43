# The chart and the vendor's YAML are short stand-ins, so that this example needs no download.

variable "agent_tag" {
  type    = string
  default = "3.9"
}

variable "backup_version" {
  description = "1.0 or 1.1."
  type        = string
  default     = "1.0"
}

# A chart. For a published one, give its name, repository and version instead of a folder.
resource "kubeapply_profile" "metrics" {
  namespace = "metrics"
  values    = [yamlencode({ image = { tag = var.agent_tag } })]

  chart {
    name = "${path.module}/metrics-agent"
  }
}

# A vendor's YAML, as it was published. The source could also be its URL.
resource "kubeapply_profile" "backup" {
  source = "${path.module}/backup-operator/${var.backup_version}.yaml"

  # An object of ours, whose kind is defined in the vendor's file.
  manifests = [file("${path.module}/nightly.yaml")]

  patch {
    target = "Deployment/backup-operator"
    content = yamlencode({
      spec = { template = { spec = { tolerations = [{ key = "dedicated", value = "platform" }] } } }
    })
  }
}

# One label on an object that came with the cluster. A destroy removes only the label.
resource "kubeapply_profile" "system" {
  source = "${path.module}/kube-system.yaml"
}
