variable "queues" {
  description = "Apply, and then plan with fewer: the plan fails unless allow_loss is set."
  type        = list(string)
  default     = ["orders", "mail"]
}

variable "allow_loss" {
  type    = bool
  default = false
}

resource "kubeapply_profile" "queues" {
  source    = "${path.module}/manifests"
  namespace = "plan-review"
  values    = [yamlencode({ queues = var.queues })]

  # This catches objects that an update deletes or recreates. It cannot catch a destroy, a taint or
  # a -replace of the whole profile: prevent_destroy = true refuses those. It also needs inputs
  # that are known at plan time: while one is unknown, so is changes.
  lifecycle {
    postcondition {
      condition     = var.allow_loss || !anytrue([for line in self.changes : can(regex("^(delete|recreate)", line))])
      error_message = "This plan deletes or recreates an object. If that is meant, set allow_loss."
    }
  }
}
