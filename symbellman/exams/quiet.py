"""Keeping the progress bar to one count."""

from contextlib import AbstractContextManager

from symbellman import progress


def quietly() -> AbstractContextManager[None]:
    """The bar counts variants or students, and not the short loops within each."""
    return progress.listening(lambda *_: None)
