#!/usr/bin/env bash
# Fails if a Go program that builds against the last release's pkg/ might not build against this one.
# testdata/api holds that release's declarations.
set -euo pipefail
cd "$(dirname "$0")/.."

apidiff=$PWD/.tools/bin/apidiff
released=$(mktemp)
trap 'rm -f "$released"' EXIT

status=0
for package in $(go -C testdata/api list ./...); do
  (cd testdata/api && "$apidiff" -w "$released" "$package")
  # apidiff succeeds whatever it finds.
  broken=$("$apidiff" -incompatible "$released" "$package")
  if [[ -n $broken ]]; then
    echo "$package breaks the released API:"$'\n'"$broken" >&2
    status=1
  fi
done
exit $status
