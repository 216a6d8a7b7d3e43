#!/usr/bin/env bash
# Generates the reference pages from the provider's schema, templates/ and examples/. With --check,
# it changes nothing, and fails if they are stale.
set -euo pipefail
cd "$(dirname "$0")/.."

pages=(index.md resources/profile.md data-sources/object.md)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

cp -R templates examples "$work"
cat >"$work/settings.tfrc" <<END
provider_installation {
  dev_overrides { "terraform.local/kubeapply/kubeapply" = "$PWD/build" }
}
END
# tfplugindocs looks the schema up under the provider's short name.
TF_CLI_CONFIG_FILE=$work/settings.tfrc CHECKPOINT_DISABLE=1 "${KUBEAPPLY_TOOLS:-.tools/env/bin}/terraform" -chdir="$work/examples/provider" providers schema -json |
  sed 's|terraform.local/kubeapply/||' >"$work/schema.json"
.tools/bin/tfplugindocs generate --provider-dir "$work" --provider-name kubeapply --providers-schema "$work/schema.json" >/dev/null

for page in "${pages[@]}"; do
  if [[ ${1:-} != --check ]]; then
    mkdir -p "$(dirname "docs/$page")"
    cp "$work/docs/$page" "docs/$page"
  elif ! diff -u "docs/$page" "$work/docs/$page"; then
    echo "docs/$page is stale; run make docs" >&2
    exit 1
  fi
done
