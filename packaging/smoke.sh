#!/bin/sh
# Has a built or installed `drydock` do its main job on a sample home. It needs no DSH.
# Usage: smoke.sh [COMMAND], with an absolute path or a name on the PATH.
set -eu

drydock=${1:-drydock}
scratch=$(mktemp -d)
trap 'cd / && rm -rf "$scratch"' EXIT
cd "$scratch"
export DRYDOCK_DIR=own

# One line for each session, with its number of turns.
turns() {
    "$drydock" --home "$1" list --json | grep -o '"turns": *[0-9]*' | sort
}

"$drydock" demo sample
mkdir -p new/sessions project
"$drydock" --home sample export --all -o sessions.zip
"$drydock" verify sessions.zip
"$drydock" --home new import sessions.zip --workspace project
"$drydock" --home new doctor
test -n "$(turns new)"
test "$(turns new)" = "$(turns sample)"
"$drydock" --home new undo
test -z "$(turns new)"
echo "$("$drydock" --version) works."
