#!/bin/sh
# Has a built or installed `drydock` do its main jobs on a sample home. It needs no DSH.
# Usage: smoke.sh [COMMAND...], such as an absolute path, or `wine` and an absolute path.
set -eu

[ $# -gt 0 ] || set -- drydock
scratch=$(mktemp -d)
trap 'cd / && rm -rf "$scratch"' EXIT
cd "$scratch"
export DRYDOCK_DIR=own
# Debian's Wine 10 aborts if it is set.
unset TMPDIR

fail() {
    echo "smoke.sh: $1" >&2
    exit 1
}

# Fails unless the home `new` has the sample's turns, no fault, and nothing pending.
is_whole() {
    "$@" --home new doctor
    "$@" --home new list --json > new.json
    [ "$(turns new.json)" = "$(turns sample.json)" ] || fail "turns are missing"
    grep -q '"pending": *\[\]' new.json || fail "a change is left pending"
}

# One line for each session of a list, with its number of turns.
turns() {
    grep -o '"turns": *[0-9]*' "$1" | sort
}

"$@" demo sample
"$@" --home sample list --json > sample.json
[ -n "$(turns sample.json)" ] || fail "the sample is empty"
mkdir -p new/sessions project elsewhere backups
"$@" --home sample export --all -o sessions.zip
"$@" verify sessions.zip
"$@" --home new import sessions.zip --workspace project
is_whole "$@"

id=$(sed -n 's/.*"id": *"\(session-[^"]*\)".*/\1/p' new.json | head -n 1)
"$@" --home new move "$id" --to elsewhere --apply
is_whole "$@"
log=$(ls new/sessions/*-elsewhere--/"$id"/session.*.zstd)

printf 'not a frame' | cat - "$log" > damaged
cat damaged > "$log"
if "$@" --home new doctor; then fail "doctor misses the damage"; fi
"$@" --home new repair --apply
is_whole "$@"

"$@" --home new delete "$id" --apply
[ ! -e "$log" ] || fail "the session is not in the trash"
"$@" --home new undo
is_whole "$@"

"$@" --home new backup --to backups
rm -r new/sessions/*
"$@" --home new restore backups
is_whole "$@"
echo "$("$@" --version | tr -d '\r') works."
