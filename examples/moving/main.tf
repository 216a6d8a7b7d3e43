resource "kubeapply_profile" "storage" {
  source    = "${path.module}/storage"
  namespace = "moving"
}

resource "kubeapply_profile" "app" {
  source    = "${path.module}/app"
  namespace = "moving"

  # When an object moves from app to storage, storage has adopted it before app would delete it.
  depends_on = [kubeapply_profile.storage]
}
