# shellcheck shell=bash
# Install steps that the test scripts share. Sourcing this moves to the top of the repository.
# Everything goes under .tools/, and is installed again only when its list of packages changes.

cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit
tools=$PWD/.tools

# need COMMAND ADVICE
need() {
  if ! command -v "$1" >/dev/null; then
    echo "error: $1 is not on PATH. $2" >&2
    exit 2
  fi
}

installed() { [[ -f $1/.packages && $(<"$1/.packages") == "${*:2}" ]]; }

# conda_install NAME PACKAGE... puts programs from conda-forge in .tools/NAME/bin.
conda_install() {
  local prefix=$tools/${1:?}
  shift
  installed "$prefix" "$@" && return
  need micromamba "Install it and run this again: it fetches $* from conda-forge."
  rm -rf "$prefix"
  micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "$@"
  echo "$*" >"$prefix/.packages"
}

# pip_install NAME PACKAGE... makes the Python virtual environment .tools/NAME.
pip_install() {
  local prefix=$tools/${1:?}
  shift
  installed "$prefix" "$@" && return
  need python3 "Install Python 3.11 or later, with its venv module."
  python3 -m venv --clear "$prefix"
  "$prefix/bin/pip" install --quiet --disable-pip-version-check "$@"
  echo "$*" >"$prefix/.packages"
}
