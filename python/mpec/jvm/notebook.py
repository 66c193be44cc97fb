"""Shows the listener's warnings under the cell that raised them: a notebook has no driver log."""

from __future__ import annotations

import contextlib
import sys
from typing import Any

from mpec.jvm.bridge import Bridge


class _Watcher:
    def __init__(self) -> None:
        self.bridge: Bridge | None = None
        self.shown = 0

    def after_cell(self, result: Any = None) -> None:
        from IPython.display import display

        from mpec.jvm.protocol.advice import ListFindings

        # A session that has stopped must not put an error under every cell.
        with contextlib.suppress(Exception):
            assert self.bridge is not None
            news = self.bridge.call(ListFindings(start=self.shown))
            self.shown += len(news["findings"])
            if news["text"]:
                display(
                    {"text/plain": f"[mpec] {news['text']}", "text/html": news["html"]}, raw=True
                )


_watcher = _Watcher()


def watch(bridge: Bridge) -> None:
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    if shell is not None:
        if _watcher.bridge is None:
            shell.events.register("post_run_cell", _watcher.after_cell)
        _watcher.bridge, _watcher.shown = bridge, 0
