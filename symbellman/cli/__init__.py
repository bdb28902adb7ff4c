"""The command line: options in, one call, output out."""

from symbellman.cli.group import main

__all__ = ["main"]
