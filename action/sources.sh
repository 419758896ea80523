#!/usr/bin/env bash
# `locate` names the folder of podfit's cache. `identify` names the entry to save it as, unless it is as it was restored.
set -euo pipefail
# shellcheck source=action/sums.sh
source "$GITHUB_ACTION_PATH/action/sums.sh"

# Jobs of one repository may check different folders.
prefix=podfit-sources-$RUNNER_OS-${GITHUB_JOB:-job}-

if [[ $1 == locate ]]; then
  printf '%s\n' "prefix=$prefix" "folder=$RUNNER_TEMP/podfit-sources" >>"$GITHUB_OUTPUT"
elif cd "$SOURCES_FOLDER/refs" 2>/dev/null; then
  digest=$(list_sums . | sum_of_input)
  key=$prefix${digest:0:32}
  if [[ $key != "${RESTORED_KEY:-}" ]]; then echo "key=$key" >>"$GITHUB_OUTPUT"; fi
fi
