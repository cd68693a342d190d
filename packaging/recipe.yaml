# The conda package: the tree that scripts/package has built, and the Python package.
package:
  name: warpglass
  version: ${{ env.get("WARPGLASS_VERSION") }}

build:
  script:
    env:
      TREE: ${{ env.get("WARPGLASS_TREE") }}
      PYTHON_PACKAGE: ${{ env.get("WARPGLASS_PYTHON") }}
    content:
      - cp -r "$TREE"/. "$PREFIX"
      - cp -r "$PYTHON_PACKAGE"/warpglass "$SP_DIR"
  python:
    version_independent: true
  # The tree finds its own libraries, and the probe must load none of the environment's.
  dynamic_linking:
    binary_relocation: false
  prefix_detection:
    ignore: true

requirements:
  host:
    - python 3.10.*
  run:
    - python >=3.10
    - __glibc >=2.28
  ignore_run_exports:
    from_package:
      - python

about:
  summary: A GPU profiler for unmodified CUDA, PyTorch and OpenCL programs
  license: Apache-2.0
