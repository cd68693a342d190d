# What the scripts share. Each sources this first, and then works in the repository's root.
# shellcheck shell=bash
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

say() { printf '== %s\n' "$*" >&2; }
have() { command -v "$1" >/dev/null; }

# Installs those of the named Debian packages that are missing.
apt_install() {
  local missing=() as_root=() package
  if ! have apt-get; then
    say "This system has no apt. Its own versions of these must be installed: $*"
    return
  fi
  for package; do
    dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null | grep -x installed >/dev/null ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  if ((EUID != 0)); then
    if ! have sudo; then
      say "Packages are missing, and there is no sudo. As root, run: apt-get install ${missing[*]}"
      return 1
    fi
    as_root=(sudo)
  fi
  say "Installing ${missing[*]}"
  # One unreachable source makes the update fail, though the packages may all be in the others.
  "${as_root[@]}" apt-get -qq update || true
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get -qq -o DPkg::Lock::Timeout=300 --no-install-recommends install "${missing[@]}" >/dev/null
}

# install_packages STEP... installs what packages.txt lists for those steps.
install_packages() {
  local packages=() step package
  while read -r step package; do
    if [[ -n $package && " $* " == *" $step "* ]]; then packages+=("$package"); fi
  done <scripts/packages.txt
  apt_install "${packages[@]}"
}

# conda_install NAME ARGUMENT... fills build/deps/NAME from conda-forge. Nothing that comes from
# there is essential, so a failure is only reported.
conda_install() {
  local prefix=$PWD/build/deps/$1 conda
  shift
  if [[ -f $prefix/.installed && $(<"$prefix/.installed") == "$*" ]]; then return; fi
  if ! conda=$(command -v micromamba || command -v conda); then
    say "Going on without ${prefix##*/}, which needs micromamba or conda"
    return
  fi
  say "Installing ${prefix##*/} from conda-forge"
  rm -rf "$prefix"
  if "$conda" create -q -y -p "$prefix" --override-channels -c conda-forge "$@" >/dev/null; then
    echo "$*" >"$prefix/.installed"
  else
    rm -rf "$prefix"
    say "Going on without ${prefix##*/}, which could not be installed"
  fi
}

# Fetches what the dashboard's page is built with. Everything else works without the page, so a
# failure is only reported.
npm_install() {
  if [[ web/node_modules/.package-lock.json -nt web/package-lock.json ]]; then return; fi
  # A Node.js from elsewhere brings its own npm, and conflicts with Debian's.
  have npm || install_packages web || true
  if ! have npm || ! node -e 'process.exit(parseInt(process.versions.node) < 18 ? 1 : 0)'; then
    say "Going on without the dashboard's page, which needs Node.js 18 or later and npm"
    return
  fi
  say "Installing the dashboard's packages from npm"
  if ! npm ci --prefix web --no-audit --no-fund --loglevel error >/dev/null; then
    rm -rf web/node_modules
    say "Going on without the dashboard's page, whose packages could not be installed"
  fi
}

# configure PRESET [CMAKE ARGUMENT...]. Only .ci/run takes warnings as errors: a newer compiler
# should not stop a user's build.
configure() {
  cmake --preset "$@" --log-level NOTICE ${WARPGLASS_WERROR:+"-DWARPGLASS_WERROR=$WARPGLASS_WERROR"} >/dev/null
}

passed=0 failed=0 skipped=0

# check NAME COMMAND... counts the command's outcome, and goes on.
check() {
  say "$1"
  if "${@:2}"; then
    passed=$((passed + 1))
  else
    failed=$((failed + 1))
    say "FAILED: $1"
  fi
}

skip() {
  skipped=$((skipped + 1))
  say "SKIPPED: $*"
}

finish() {
  echo "$passed passed, $failed failed, $skipped skipped"
  ((failed == 0))
}
