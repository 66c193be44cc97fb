"""The `mpec` command."""

from mpec.cli.program import main

__all__ = ["main"]
