resource "kubeapply_profile" "monitoring" {
  source         = "${path.module}/manifests"
  template_paths = ["${path.module}/shared"]
  namespace      = "snippets"
  parameters     = { team = "platform" }
}
