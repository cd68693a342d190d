# The checks behind scripts/lint, which scripts/test also counts among its own.
# shellcheck shell=bash

# The project's files that match the patterns, committed or not, each ended by a NUL.
files() {
  local file
  git ls-files -z --cached --others --exclude-standard -- "$@" | while read -r -d '' file; do
    if [[ -f $file ]]; then printf '%s\0' "$file"; fi
  done
}

# Prints the path of a clang tool of version 22. Others format differently, and 14 cannot parse
# libstdc++'s ranges.
clang_tool() { command -v "$1-22" || command -v "build/deps/clang/bin/$1"; }

install_linters() {
  install_packages lint
  conda_install ruff --no-deps ruff=0.16
  if have clang-format-22 && have clang-tidy-22; then return; fi
  { uses_apt && apt_install clang-22 clang-format-22 clang-tidy-22 2>/dev/null; } ||
    conda_install clang clang-tools=22 clangxx=22
}

check_format() { files '*.c' '*.cpp' '*.cu' '*.h' '*.hpp' | xargs -0 "$1" --dry-run --Werror; }

# precompile_for_tidy CLANG++ [FLAG...]. Clang cannot read GCC's precompiled headers, but prefers its own
# where they lie beside them. So the build's commands for those are run again, with it.
precompile_for_tidy() {
  python3 - "$@" <<'EOF'
import json, shlex, subprocess, sys
for entry in json.load(open("build/compile_commands.json")):
    if entry["file"].endswith("cmake_pch.hxx.cxx"):
        words = shlex.split(entry["command"])
        flags = words[1 : words.index("-include")]
        header = entry["file"].removesuffix(".cxx")
        subprocess.run([*sys.argv[1:], *flags, "-w", "-fpch-instantiate-templates", header,
                        "-o", header + ".pch"], cwd=entry["directory"], check=True)
EOF
}

# Every file that the build compiles, alone or joined with its folder. The joined ones and the
# largest go first, so that no core idles at the end.
check_tidy() {
  # conda-forge's clang has a settings file with a sysroot and linker flags that are not the build's.
  local all flags=(--no-default-config) triplet
  if [[ ${toolchain:-} == conda ]]; then # Clang does not find that libstdc++ by itself.
    triplet=$(uname -m)-conda-linux-gnu
    flags+=("--target=$triplet" "--gcc-install-dir=$(echo "$PWD/build/deps/toolchain/lib/gcc/$triplet"/*)")
  fi
  precompile_for_tidy "$(dirname "$(readlink -f "$1")")/clang++" "${flags[@]}" || return
  all=$(grep -oP '^ *"file": "\K[^"]+' build/compile_commands.json | sort -u | xargs -d '\n' ls -S)
  { grep -F .dir/Unity/ <<<"$all" || true; grep -vF "$PWD/build/" <<<"$all"; } |
    xargs -d '\n' -n 1 -P "$(nproc)" "$1" -p build --quiet "${flags[@]/#/--extra-arg=}" 2>&1 |
    sed -E '/^[0-9]+ warnings? generated|Processing file/d'
}

check_shell() {
  local file scripts=()
  while read -r -d '' file; do
    if [[ $file == *.sh || $file == *.bash ]] || head -n 1 "$file" | grep -aE '^#!.*\b(ba)?sh$' >/dev/null; then
      scripts+=("$file")
    fi
  done < <(files scripts .ci '*.sh' '*.bash')
  shellcheck --external-sources --source-path=scripts "${scripts[@]}"
}

check_ruff() { "$1" check --quiet . && "$1" format --quiet --diff .; }

check_types() { files '*.py' ':!tests' | xargs -0 build/deps/clients/bin/mypy --no-error-summary; }

# Runs one of the dashboard's own tools, which the build has installed.
web_tool() { (cd web && "node_modules/.bin/$1" "${@:2}"); }

run_linters() {
  local tool
  install_linters
  if ! git rev-parse --git-dir &>/dev/null; then
    skip "the linters, which need a git checkout"
    return
  fi
  check "include rules" python3 scripts/check_includes.py src
  check shellcheck check_shell
  if installed clients; then
    check mypy check_types
  else
    skip "mypy, which is not installed"
  fi
  if tool=$(command -v build/deps/ruff/bin/ruff || command -v ruff); then
    check ruff check_ruff "$tool"
  else
    skip "ruff, which is not installed"
  fi
  if [[ -d web/node_modules ]]; then
    check prettier web_tool prettier --check --log-level warn .
    check tsc web_tool tsc --noEmit
    check eslint web_tool eslint --max-warnings 0 .
  else
    skip "prettier, tsc and eslint: the dashboard's packages are not installed"
  fi
  if tool=$(clang_tool clang-format); then
    check clang-format check_format "$tool"
  else
    skip "clang-format: version 22 is not installed"
  fi
  if tool=$(clang_tool clang-tidy); then
    check clang-tidy check_tidy "$tool"
  else
    skip "clang-tidy: version 22 is not installed"
  fi
}
