#!/usr/bin/env bash
# Puts the released binary of the action's own sources at $OWN_BINARY, and sets the output `found`.
# Where there is none, it says why and succeeds, so that podfit is built. Only a wrong sum fails.
set -euo pipefail
# shellcheck source=action/sums.sh
source "$GITHUB_ACTION_PATH/action/sums.sh"

give_up() {
  echo "No binary was downloaded: $1."
  exit 0
}

# download ASSET
download() {
  local status
  status=$(
    curl --silent --show-error --location --connect-timeout 10 --max-time 120 --retry 2 \
      --output "$1" --write-out '%{http_code}' "$release/$1"
  ) || give_up "$release/$1 could not be read"
  [[ $status == 200 ]] || give_up "$release/$1 has the status $status"
}

# listed_sum ASSET
listed_sum() {
  sed -n "s/  $1\$//p" SHA256SUMS
}

# In a nested action, `github.action_repository` names the outer one. The path does not have that fault: a runner
# unpacks an action into _actions/OWNER/NAME/REF, beside its temporary folder.
temp=${RUNNER_TEMP//\\//}
actions=${temp%/*}/_actions/
path=${GITHUB_ACTION_PATH//\\//}
[[ $path == "$actions"*/*/* ]] || give_up "a local action has no release"
IFS=/ read -r owner name _ <<<"${path#"$actions"}"
# Only the job's own server is asked, since the same name on another may be a stranger's.
release=$GITHUB_SERVER_URL/$owner/$name/releases/download/v$VERSION

case $RUNNER_OS-$RUNNER_ARCH in
  Linux-X64) archive=podfit-x86_64-unknown-linux-gnu.tar.gz ;;
  Linux-ARM64) archive=podfit-aarch64-unknown-linux-gnu.tar.gz ;;
  macOS-X64) archive=podfit-x86_64-apple-darwin.tar.gz ;;
  macOS-ARM64) archive=podfit-aarch64-apple-darwin.tar.gz ;;
  Windows-X64) archive=podfit-x86_64-pc-windows-msvc.zip ;;
  *) give_up "none is released for $RUNNER_OS on $RUNNER_ARCH" ;;
esac
command -v curl >/dev/null || give_up "this runner has no curl"

cd "$(mktemp -d "$temp/podfit-release.XXXXXX")"
download SHA256SUMS
# The ref proves nothing: a tag can be moved, a branch can have its name, and a later commit has the same version.
[[ $(listed_sum podfit-sources.txt) == "$SOURCES_SUM" ]] || give_up "v$VERSION was not built from these sources"
expected=$(listed_sum $archive)
[[ -n $expected ]] || give_up "v$VERSION has no $archive"

download $archive
if [[ $(sum_of_input <$archive) != "$expected" ]]; then
  echo "::error title=podfit::$release/$archive does not have the sum that SHA256SUMS gives, and was not unpacked."
  exit 2
fi

case $archive in
  *.zip) unzip -q $archive ;;
  *) tar -xzf $archive ;;
esac || give_up "this runner could not unpack $archive"
binary=${archive%%.*}/${OWN_BINARY##*/}
"./$binary" --version || give_up "that of $archive does not start on this runner"

mkdir -p "${OWN_BINARY%/*}"
mv "$binary" "$OWN_BINARY"
echo "Downloaded $release/$archive"
echo found=true >>"$GITHUB_OUTPUT"
