#!/usr/bin/env bash
# Names the cache entry for this revision of podfit on this system, and the place of its binary.
set -euo pipefail

sha256=(sha256sum)
command -v sha256sum >/dev/null || sha256=(shasum -a 256)

# `hashFiles()` cannot do this: it ignores what lies outside the workspace, as an action does.
cd "$GITHUB_ACTION_PATH"
digest=$(
  {
    find Cargo.toml Cargo.lock src rules -type f -exec "${sha256[@]}" {} + | LC_ALL=C sort
    # A binary does not start on a C library older than the one that it was linked with.
    getconf GNU_LIBC_VERSION 2>/dev/null || true
  } | "${sha256[@]}"
)
version=$(sed -n 's/^version = "\(.*\)"$/\1/p' Cargo.toml)
key=podfit-$version-$RUNNER_OS-$RUNNER_ARCH-${digest:0:32}

suffix=
if [[ $RUNNER_OS == Windows ]]; then suffix=.exe; fi
printf '%s\n' "key=$key" "binary=$RUNNER_TEMP/$key/bin/podfit$suffix" >>"$GITHUB_OUTPUT"
