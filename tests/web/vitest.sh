#!/usr/bin/env bash
# vitest.sh unit|api|browser [FILE] runs the dashboard's tests, or exits with 77 if it cannot.
set -euo pipefail
cd "$(dirname "$0")/../../web"

if [[ ! -x node_modules/.bin/vitest ]]; then
  echo "The dashboard's packages are not installed: run npm ci in web/."
  exit 77
fi
if [[ $1 == browser && -z ${WARPGLASS_CHROMIUM:-} ]]; then
  if ! WARPGLASS_CHROMIUM=$(command -v chromium chromium-browser google-chrome | head -n 1); then
    echo "Chromium is not on PATH. Install it, or name it in WARPGLASS_CHROMIUM."
    exit 77
  fi
  export WARPGLASS_CHROMIUM
fi
exec node_modules/.bin/vitest run --project "$@"
