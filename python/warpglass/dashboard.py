"""The dashboard inside a notebook.

It is the page of `export --format html` in a sandboxed frame. So it needs no server, which the
browser may be unable to reach and whose token would be saved with the notebook.
"""

import base64
import gzip
import html
import shlex
from collections.abc import Sequence
from pathlib import Path

from warpglass._command import output_of
from warpglass.results import inert

_MIB = 1 << 20
_MOST_TRACE_MIB = 32  # Exporting more would hold the cell up.
_MOST_PAGE_MIB = 8  # As it is saved in the notebook.

# The page travels gzipped, since the notebook keeps it. Without the base, its links would be
# relative to the notebook's own address, and a click would load that into the frame.
_UNPACKER = """<!doctype html><script>
addEventListener('load', async () => {
  const bytes = Uint8Array.from(atob('%s'), (letter) => letter.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream('gzip'));
  const page = await new Response(stream).text();
  document.open();
  document.write(page.replace('<head>', '<head><base href=about:srcdoc>'));
  document.close();
});
</script>"""


class Dashboard:
    """A trace's dashboard, for a notebook to display."""

    def __init__(self, file: Path, sources: Sequence[Path], height: int, any_size: bool) -> None:
        self._command = inert(shlex.join(["warpglass", "view", *map(str, sources)]))
        self._height = int(height)
        self._packed = ""
        self._too_large = ""
        if not any_size and file.stat().st_size > _MOST_TRACE_MIB * _MIB:
            self._too_large = f"The trace is over {_MOST_TRACE_MIB} MiB"
            return
        page = output_of("export", "--format", "html", "-o", "-", file)
        packed = base64.b64encode(gzip.compress(page, compresslevel=6, mtime=0)).decode()
        if any_size or len(packed) <= _MOST_PAGE_MIB * _MIB:
            self._packed = packed
        else:
            self._too_large = f"The page would add {len(packed) / _MIB:.0f} MiB to the notebook"

    def __repr__(self) -> str:
        if self._too_large:
            return (
                f"{self._too_large}, so the dashboard is not shown here.\n"
                f"  Call the trace's show(any_size=True), or run: {self._command}"
            )
        return f"The dashboard shows in a trusted notebook. Elsewhere, run: {self._command}"

    def _repr_html_(self) -> str | None:
        if self._too_large:
            return None
        # With no allow-same-origin, the page cannot reach the notebook or its server's cookies.
        return (
            '<iframe title="Warpglass" sandbox="allow-scripts allow-downloads" '
            f'style="width:100%;height:{self._height}px;border:1px solid #8884;'
            'box-sizing:border-box" '
            f'srcdoc="{html.escape(_UNPACKER % self._packed)}"></iframe>'
        )
