# shellcheck shell=bash
# A project gets Heddle through FetchContent, from a repository that holds the working tree.
# shellcheck source=tests/packaging/common.sh
source "$(dirname "$0")/common.sh"

mkdir heddle
cp -r "$source_folder"/{CMakeLists.txt,configs,platforms,ptx_frontend,sc_models,tlm_adapters,tools} heddle
git -C heddle init --quiet --initial-branch=main
git -C heddle add .
git -C heddle -c user.name=test -c user.email=test@localhost commit --quiet -m Snapshot

cp -r "$source_folder/examples" .
cmake -S examples/fetched -B project "-DHEDDLE_URL=file://$scratch/heddle" -DHEDDLE_TAG=main
cmake --build project --parallel "$(nproc)"
passes project/embedded_gpu
