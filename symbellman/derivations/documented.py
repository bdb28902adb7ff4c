"""Results that write themselves out."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any

from symbellman.files import PathLike

if TYPE_CHECKING:
    from symbellman.render.document import Document


class Documented(ABC):
    """A result that can write itself out, and that displays as its document in Jupyter."""

    @abstractmethod
    def document(self, **options: Any) -> Document:
        """`options`: digits, detail, precision."""

    def save(self, path: PathLike, **settings: Any) -> None:
        self.document().save(path, **settings)

    def _repr_html_(self) -> str:
        return self.document()._repr_html_()

    def _repr_markdown_(self) -> str:
        return self.document()._repr_markdown_()
