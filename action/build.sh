#!/usr/bin/env bash
# Builds the action's own revision of podfit as $OWN_BINARY, which is ROOT/bin/podfit.
set -euo pipefail

fail() {
  echo "::error title=podfit::$1. Install Rust $needed or later in an earlier step, or set the input 'binary'."
  exit 2
}

# From here, the rust-toolchain.toml of the project being checked does not choose the compiler.
cd "$GITHUB_ACTION_PATH"
needed=$(sed -n 's/^rust-version = "\(.*\)"$/\1/p' Cargo.toml)
found=$(cargo --version 2>/dev/null) || fail "There is no cargo to build podfit with"
IFS=' .' read -r _ _ minor _ <<<"$found"
IFS=. read -r _ needed_minor _ <<<"$needed"
((minor >= needed_minor)) || fail "podfit cannot be built with $found"

export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$RUNNER_TEMP/podfit-target}
echo "::group::Build podfit"
cargo install --locked --force --path . --root "${OWN_BINARY%/bin/*}" 2>&1
echo "::endgroup::"
