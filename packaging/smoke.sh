#!/bin/sh
# Has a built or installed `drydock` do its main job on a sample home. It needs no DSH.
# Usage: smoke.sh [COMMAND], with an absolute path or a name on the PATH.
set -eu

drydock=${1:-drydock}
scratch=$(mktemp -d)
trap 'cd / && rm -rf "$scratch"' EXIT
cd "$scratch"
export DRYDOCK_DIR=own

# Every other line of the list would differ between the two homes.
titles() {
    "$drydock" --home "$1" list --json | grep -o '"title": *"[^"]*"' | sort -u
}

"$drydock" demo sample
mkdir -p new/sessions project
"$drydock" --home sample export --all -o sessions.zip
"$drydock" verify sessions.zip
"$drydock" --home new import sessions.zip --workspace project
"$drydock" --home new doctor
test -n "$(titles new)"
"$drydock" --home new undo
test -z "$(titles new)"
echo "$("$drydock" --version) works."
