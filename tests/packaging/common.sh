# shellcheck shell=bash
# Each script takes the source folder and the build folder, and works outside both.
set -euxo pipefail
# shellcheck disable=SC2034  # The scripts use them.
source_folder=$1 build_folder=$2
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
export SYSTEMC_DISABLE_COPYRIGHT_MESSAGE=1 CMAKE_GENERATOR=Ninja

# passes COMMAND...
passes() {
  "$@" >output
  grep PASS output
}
