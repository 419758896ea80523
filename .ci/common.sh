# What the steps share. They run at the root of the repository, with the tools of `.ci/tools` on PATH.
# shellcheck shell=bash

set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
cd "$root"

cache=${PODFIT_CI_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/podfit-ci}
export PATH=$cache/python/bin:$cache/conda/bin:$PATH

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
# No step reads or fills the user's own cache.
export PODFIT_CACHE_DIR=$scratch/podfit-cache

fail() {
  printf 'error: %s\n' "$*" >&2
  exit 1
}

# expect CODE TEXT COMMAND...: the command must exit with CODE and print TEXT.
expect() {
  local wanted=$1 text=$2 status=0
  shift 2
  "$@" >"$scratch/printed" 2>&1 || status=$?
  if ((status != wanted)) || ! grep -qF -- "$text" "$scratch/printed"; then
    cat "$scratch/printed"
    fail "'$*' should exit $wanted and print '$text', and exited $status"
  fi
  printf 'ok: %s\n' "$*"
}

# Prints the path of the tests' own build. `cargo build` would compile again, with other features in some dependencies.
debug_binary() {
  cargo test --locked --no-run --test cli >&2 || return
  realpath "${CARGO_TARGET_DIR:-target}/debug/podfit"
}

# Installations share their dependencies, which are then compiled once.
share_builds() {
  export CARGO_TARGET_DIR=$cache/target
}

# For a build that only has to show that a way to install works.
skip_optimisation() {
  export CARGO_PROFILE_RELEASE_OPT_LEVEL=0 CARGO_PROFILE_RELEASE_LTO=off
}

# Moves to a copy of an example that has findings, outside the repository.
enter_example() {
  cp -R "$root/examples/shop" "$scratch/shop"
  cd "$scratch/shop"
}
