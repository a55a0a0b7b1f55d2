# shellcheck shell=bash
# What the checks in this folder share. They work in a temporary folder.
root=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work" || exit
cp -r "$root/testing/consumers/project" project
cp "$root"/examples/{determinant.c,magma_solve.c,multi_gpu.f90,require.h} project

fail() {
  echo "failed: $*" >&2
  exit 1
}

# Shows the command's output only if it fails.
quietly() { "$@" >log 2>&1 || { cat log >&2 && fail "$*"; }; }

# refused MESSAGE COMMAND...
refused() {
  if "${@:2}" >log 2>&1; then fail "nothing stops ${*:2}"; fi
  grep -q "$1" <(tr -s '\n ' ' ' <log) || { cat log >&2 && fail "the message lacks '$1'"; }
}
