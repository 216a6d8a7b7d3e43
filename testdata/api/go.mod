module github.com/kubeapply/terraform-provider-kubeapply

go 1.26.0
