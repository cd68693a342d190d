# Installs what the other scripts need, from apt, conda-forge and npm. common.sh sources it.
# shellcheck shell=bash

# In a shell that conda has set up, the command may be only a function, which names the program.
conda=$(command -v micromamba || command -v conda || echo "${MAMBA_EXE:-${CONDA_EXE:-}}")
conda_platform=linux-$(uname -m)
conda_platform=${conda_platform/x86_64/64}

# Whose compiler and libraries build the project. With conda-forge's, it needs no root, and the
# result runs on any Linux with glibc 2.28.
toolchain=${WARPGLASS_TOOLCHAIN:-${conda:+conda}}

PATH=$PWD/build/deps/test/bin:$PWD/build/deps/web/bin:$PATH:$PWD/build/deps/lint/bin
if [[ $toolchain == conda ]]; then PATH=$PWD/build/deps/toolchain/bin:$PATH; fi

# Whether programs that the tests run come from apt. Someone who has conda is never asked for sudo.
uses_apt() { [[ -z $conda ]] || { ((EUID == 0)) && have apt-get; }; }

# Installs those of the named Debian packages that are missing.
apt_install() {
  local missing=() as_root=() package
  if ! have apt-get; then
    say "This system has no apt. Install micromamba or conda, or its own versions of these: $*"
    return
  fi
  for package; do
    dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null | grep -x installed >/dev/null ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  if ((EUID != 0)); then
    if ! have sudo; then
      say "Packages are missing, and there is no sudo. Install micromamba or conda, which need no" \
        "root, or have root run: apt-get install ${missing[*]}"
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

# conda_install NAME ARGUMENT... fills build/deps/NAME from conda-forge. A failure is only reported:
# whoever cannot do without it asks `installed NAME`.
conda_install() {
  local prefix=$PWD/build/deps/$1 said
  shift
  if [[ -f $prefix/.installed && $(<"$prefix/.installed") == "$*" ]]; then return; fi
  if [[ -z $conda ]]; then
    say "Going on without ${prefix##*/}, which needs micromamba or conda"
    return
  fi
  say "Installing ${prefix##*/} from conda-forge"
  rm -rf "$prefix"
  if said=$("$conda" create -y -p "$prefix" --override-channels -c conda-forge \
    "${@/PLATFORM/$conda_platform}" 2>&1); then
    echo "$*" >"$prefix/.installed"
  else
    rm -rf "$prefix"
    tail -n 15 <<<"$said" >&2
    say "Going on without ${prefix##*/}, which could not be installed"
  fi
}

installed() { [[ -f build/deps/$1/.installed ]]; }

# listed apt|conda STEP... sets `packages` to what packages.txt lists for those steps.
listed() {
  local step apt others names
  packages=()
  while read -r step apt others; do
    if [[ $1 == apt ]]; then names=("$apt"); else read -ra names <<<"${others:--}"; fi
    if [[ -n $apt && " ${*:2} " == *" $step "* && ${names[0]} != - ]]; then
      packages+=("${names[@]}")
    fi
  done <scripts/packages.txt
}

# install_packages STEP... installs the programs of those steps: with apt, or else into a folder of
# build/deps that is named after the last.
install_packages() {
  local packages name=${!#}
  listed conda "$@"
  if uses_apt || ((${#packages[@]} == 0)); then
    listed apt "$@"
    apt_install "${packages[@]}"
    return
  fi
  conda_install "$name" "${packages[@]}"
  # Our programs use the toolchain's OpenCL loader, which has a list of drivers of its own.
  local driver=$PWD/build/deps/$name/etc/OpenCL/vendors/pocl.icd
  if [[ -f $driver ]] && installed toolchain; then
    ln -sf "$driver" build/deps/toolchain/etc/OpenCL/vendors/
  fi
}

# conda-forge has no protozero for us, so that comes from its makers' package on npm.
install_conda_toolchain() {
  local packages
  listed conda build gtest
  conda_install toolchain "${packages[@]}"
  installed toolchain || return
  rm -f build/deps/toolchain/include/iconv.h # It would hide glibc's.
  # This compiler would have every program look for libraries in its folder, also once installed.
  sed -i 's/%{!static:-rpath [^}]*}//' build/deps/toolchain/lib/gcc/*/*/specs
  [[ -d build/deps/protozero/node_modules/protozero ]] ||
    npm install --prefix build/deps/protozero --ignore-scripts --no-audit --no-fund \
      --loglevel error protozero@1.5.1 >/dev/null
}

# install_toolchain ON|OFF installs the compiler and libraries, with or without those of the tests.
install_toolchain() {
  local packages steps=(build)
  if [[ $toolchain == conda ]]; then
    install_conda_toolchain && return
    say "The compiler and libraries could not be had from conda-forge and npm. To build with this" \
      "system's own, set WARPGLASS_TOOLCHAIN=system."
    return 1
  fi
  if [[ $1 == ON ]]; then steps+=(gtest); fi
  listed apt "${steps[@]}"
  apt_install "${packages[@]}"
}

has_node() { have npm && node -e 'process.exit(parseInt(process.versions.node) < 18 ? 1 : 0)'; }

# Fetches what the dashboard's page is built with. Everything else works without the page, so a
# failure is only reported.
npm_install() {
  local packages
  if ! has_node && [[ -n $conda ]]; then
    listed conda web
    conda_install web "${packages[@]}"
    hash -r
  elif ! have npm; then # A Node.js from elsewhere brings its own npm, and conflicts with Debian's.
    install_packages web || true
  fi
  if ! has_node; then
    say "Going on without the dashboard's page, which needs Node.js 18 or later and npm"
    return
  fi
  if [[ web/node_modules/.package-lock.json -nt web/package-lock.json ]]; then return; fi
  say "Installing the dashboard's packages from npm"
  if ! npm ci --prefix web --no-audit --no-fund --loglevel error >/dev/null; then
    rm -rf web/node_modules
    say "Going on without the dashboard's page, whose packages could not be installed"
  fi
}
