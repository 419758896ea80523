#!/usr/bin/env bash
# Runs `podfit check`, or `podfit diff`, on the action's inputs, publishes its reports, and exits as it did.
# With the argument `fetch`, runs `podfit fetch` on them instead.
# macOS has bash 3.2, so nothing here needs a later one.
set -euo pipefail

reports=$(mktemp -d "${RUNNER_TEMP//\\//}/podfit.XXXXXX")
token=$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')
arguments=(check "--output=json=$reports/report.json")
sarif=
# Only the comment needs it, so podfit and its tools do not get it.
github_token=${INPUT_TOKEN:-}
unset INPUT_TOKEN
binary=${INPUT_BINARY:-${OWN_BINARY:-podfit}}
if [[ -n ${SOURCES_FOLDER:-} ]]; then export PODFIT_CACHE_DIR=$SOURCES_FOLDER; fi

fail() {
  printf 'error: %s\n' "$1"
  return 2
}

# add_lines PREFIX TEXT: an argument for each line that is not blank, without the space around it.
add_lines() {
  local line
  while IFS=$' \t\r' read -r line; do
    if [[ -n $line ]]; then arguments+=("$1$line"); fi
  done <<<"$2"
}

is_on() {
  [[ $1 == true || $1 == True || $1 == TRUE ]]
}

# check_switch INPUT VALUE
check_switch() {
  is_on "$2" || [[ $2 == false || $2 == False || $2 == FALSE ]] || fail "the input '$1' is true or false, not '$2'"
}

# Adds `--base`, unless there is none to compare with.
add_base() {
  base=
  if [[ -n ${INPUT_BASE:-} ]]; then base=$(bash "$GITHUB_ACTION_PATH/action/base.sh" "$INPUT_BASE") || return 2; fi
  if [[ -n $base ]]; then arguments+=("--base=$base"); fi
  if [[ -n $base && ${GITHUB_EVENT_NAME:-} == pull_request_target && $(git rev-parse HEAD) == "${GITHUB_SHA:-}" ]]; then
    fail "under pull_request_target the checkout is the base itself. Check out the pull request's own commit."
  fi
}

absolute() {
  case $1 in
    /* | [A-Za-z]:[/\\]*) printf '%s' "$1" ;;
    # Only Git Bash has -W, which gives a path that other Windows programs can read.
    *) printf '%s/%s' "$(pwd -W 2>/dev/null || pwd)" "$1" ;;
  esac
}

# Finds the binary, and goes to the working directory.
prepare() {
  if [[ $binary == */* ]] || ! type -P -- "$binary" >/dev/null; then
    binary=$(absolute "$binary")
  fi
  type -P -- "$binary" >/dev/null || fail "the input 'binary' names no program: ${INPUT_BINARY:-}" || return
  cd -- "$(absolute "${INPUT_WORKING_DIRECTORY:-.}")" 2>/dev/null ||
    fail "the input 'working-directory' names no folder: $INPUT_WORKING_DIRECTORY" || return
}

fetch() {
  prepare || return
  # The cache is saved next, where pull requests can read it, so it must hold no render.
  arguments=(fetch --update --no-cache)
  add_base || return
  add_lines --inventory= "${INPUT_INVENTORY:-}"
  add_lines --config= "${INPUT_CONFIG:-}"
  add_lines --allow-host= "${INPUT_ALLOW_HOST:-}"
  arguments+=(--)
  add_lines "" "${INPUT_PATHS:-}"
  "$binary" "${arguments[@]}" </dev/null
}

check() {
  prepare || return
  check_switch download "${INPUT_DOWNLOAD:-true}" || return
  check_switch fetch "${INPUT_FETCH:-false}" || return
  check_switch annotations "${INPUT_ANNOTATIONS:=true}" || return
  check_switch summary "${INPUT_SUMMARY:=true}" || return
  check_switch comment "${INPUT_COMMENT:=false}" || return
  if is_on "$INPUT_ANNOTATIONS"; then arguments+=("--output=github=$reports/github"); fi
  if is_on "$INPUT_SUMMARY" || is_on "$INPUT_COMMENT"; then arguments+=("--output=markdown=$reports/markdown"); fi
  add_base || return
  if [[ -n $base ]]; then arguments[0]='diff'; fi
  if [[ -n ${INPUT_SARIF_FILE:-} ]]; then
    sarif=$(absolute "$INPUT_SARIF_FILE")
    mkdir -p "$(dirname "$sarif")" || return 2
    arguments+=("--output=sarif=$sarif")
  fi
  add_lines --inventory= "${INPUT_INVENTORY:-}"
  add_lines --config= "${INPUT_CONFIG:-}"
  add_lines --baseline= "${INPUT_BASELINE:-}"
  add_lines --fail-on= "${INPUT_FAIL_ON:-}"
  add_lines "" "${INPUT_ARGS:-}"
  arguments+=(--)
  add_lines "" "${INPUT_PATHS:-}"
  "$binary" "${arguments[@]}" </dev/null
}

set_output() {
  if [[ $2 == *[$'\n\r']* ]]; then
    printf '%s<<%s\n%s\n%s\n' "$1" "$token" "$2" "$token"
  else
    printf '%s=%s\n' "$1" "$2"
  fi >>"$GITHUB_OUTPUT"
}

# The summary's counts are the only numbers of these names at this depth, so a runner needs no jq.
count() {
  sed -n "s/^    \"$1\": \([0-9][0-9]*\),\{0,1\}\$/\1/p" "$reports/report.json"
}

publish() {
  local level found total=0
  for level in errors warnings advice; do
    found=$(count $level)
    total=$((total + found))
    set_output $level "$found"
  done
  set_output findings $total
  set_output json-file "$reports/report.json"
  if [[ -n $sarif ]]; then set_output sarif-file "$sarif"; fi
  if [[ -f $reports/github ]]; then cat "$reports/github"; fi
  if is_on "$INPUT_SUMMARY" && [[ -n ${GITHUB_STEP_SUMMARY:-} ]]; then
    cat "$reports/markdown" >>"$GITHUB_STEP_SUMMARY"
  fi
}

# The log quotes manifests and inputs, which the runner must not take for commands.
status=0
echo "::stop-commands::$token"
if [[ ${1:-} == fetch ]]; then fetch 2>&1 || status=$?; else check 2>&1 || status=$?; fi
printf '\n::%s::\n' "$token"

if [[ ${1:-} == fetch ]]; then
  if ((status > 0)); then echo "::warning title=podfit::Some sources could not be fetched. The log of this step says why."; fi
  exit 0
fi

if ((status > 1)); then
  status=2
  echo "::error title=podfit::podfit could not run. The log of this step says why."
elif [[ -f $reports/report.json ]]; then
  publish
fi
if is_on "${INPUT_COMMENT:-}"; then
  if ((status > 1)); then echo "**podfit** could not run on the latest commit. Its log says why." >"$reports/markdown"; fi
  bash "$GITHUB_ACTION_PATH/action/comment.sh" "$reports/markdown" <<<"$github_token" ||
    echo "::warning title=podfit::No comment was posted. The log of this step says why."
fi
set_output exit-code $status
exit $status
