#!/bin/sh
# Type-checks the programs for another system, without that system's C compiler.
# Usage: check-target.sh TARGET [ARGUMENTS OF cargo check]
set -eu

target=$1
shift
cd "$(dirname "$0")/.."
# What the stand-ins leave must never reach a real build.
export CARGO_TARGET_DIR="$PWD/target/check-only"
mkdir -p "$CARGO_TARGET_DIR"

# Build scripts only look whether the archive exists.
archiver=$CARGO_TARGET_DIR/empty-archive
cat > "$archiver" <<'END'
#!/bin/sh
for argument; do
    case $argument in -out:* | *.a) : > "${argument#-out:}" ;; esac
done
END
chmod +x "$archiver"

name=$(echo "$target" | tr - _)
exec env "CC_$name=true" "AR_$name=$archiver" \
    cargo check --locked --target "$target" --package drydock-app --package drydock-cli "$@"
