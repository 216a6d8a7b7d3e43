# To see what the profile in the module expands to:
#
#   terraform plan -out=tfplan
#   terraform show -json tfplan > plan.json
#   kaexpand --from-terraform plan.json --address module.app.kubeapply_profile.web -o -
module "app" {
  source = "./app"
}
