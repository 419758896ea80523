#!/usr/bin/env bash
# Gives the version and the sum of podfit's sources, and names the cache entry and the place of its binary.
set -euo pipefail
# shellcheck source=action/sums.sh
source "$GITHUB_ACTION_PATH/action/sums.sh"

# `hashFiles()` cannot do this: it ignores what lies outside the workspace, as an action does.
cd "$GITHUB_ACTION_PATH"
sum=$(list_sources | sum_of_input)
version=$(sed -n 's/^version = "\(.*\)"$/\1/p' Cargo.toml)
# A binary does not start on a C library older than the one that it was linked with.
libc=$(getconf GNU_LIBC_VERSION 2>/dev/null) || libc=
key=podfit-$version-$RUNNER_OS-$RUNNER_ARCH${libc:+-${libc// /-}}-${sum:0:32}

suffix=
if [[ $RUNNER_OS == Windows ]]; then suffix=.exe; fi
printf '%s\n' "version=$version" "sum=$sum" "key=$key" "binary=$RUNNER_TEMP/$key/bin/podfit$suffix" >>"$GITHUB_OUTPUT"
