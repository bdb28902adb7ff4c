"""Writing an exam's papers, keys, tables and question banks into a folder."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, partial
from itertools import tee
from pathlib import Path

from symbellman.errors import InputError, excerpt, suggestion
from symbellman.exams.folder import RESPONSES, staging
from symbellman.exams.manifest import stored, tables
from symbellman.exams.manifest.entries import manifest_of, variant_entry
from symbellman.exams.papers.documents import key_document, paper_document
from symbellman.exams.papers.latex import LatexWriter
from symbellman.exams.reading.exam_file import load_exam
from symbellman.exams.spec.records import Exam
from symbellman.exams.variants.parallel import collecting_rarely, for_each
from symbellman.exams.variants.supply import drawing, make_variants
from symbellman.exams.variants.variant import Variant
from symbellman.files import PathLike, write_file
from symbellman.render import pdf

DOCUMENTS = ("tex", "pdf", "docx", "html", "md", "txt")
OUTPUTS = (*DOCUMENTS, "moodle", "canvas", "practice")


@collecting_rarely()
def write_exam(
    exam: Exam | PathLike,
    folder: PathLike,
    variants: int = 1,
    seed: int | str = 0,
    *,
    formats: Iterable[str] | str = "tex",
    overwrite: bool = False,
    templates: PathLike | None = None,
) -> list[Variant]:
    """Write so many variants in these formats, and return them. On failure nothing is written."""
    wanted = _formats(formats)
    exam = exam if isinstance(exam, Exam) else load_exam(exam)
    with staging(Path(folder), overwrite) as draft:
        if wanted <= set(DOCUMENTS):  # Papers alone can be begun before the last is drawn.
            coming: Iterable[Variant] = drawing(exam, variants, seed)
        else:
            coming = drawn = [] if wanted == {"practice"} else make_variants(exam, variants, seed)
            for name, content in _banks(exam, drawn, variants, seed, wanted, templates):
                write_file(draft / name, content)
            if not drawn:
                return []
        suffixes = [suffix for suffix in DOCUMENTS if suffix in wanted]
        for name in ("papers", "keys") if suffixes else ():
            (draft / name).mkdir()
        coming, kept = tee(coming)
        writer = partial(_VariantWriter, exam, draft, suffixes, templates)
        entries, rows = zip(*for_each(writer, coming, variants, "the exam", _size), strict=True)
        written = list(kept)
        manifest = manifest_of(written[0], seed, entries)
        write_file(draft / stored.FILE_NAME, stored.manifest_text(manifest))
        write_file(draft / "answers.csv", tables.answer_table(manifest, rows))
        if suffixes:
            write_file(draft / RESPONSES, tables.response_sheet(manifest))
        del manifest, entries  # The folder reads an earlier manifest, which may be as large.
    return written


def _formats(formats: Iterable[str] | str) -> set[str]:
    listed = ",".join([formats] if isinstance(formats, str) else formats).split(",")
    names = [name.strip().lower().lstrip(".") for name in listed]
    wanted = {"canvas" if name == "qti" else name for name in names}
    for name in sorted(wanted - set(OUTPUTS)):
        raise InputError(f"there is no format '{excerpt(name)}'. {suggestion(name, OUTPUTS)}")
    return wanted


def _banks(
    exam: Exam,
    variants: Sequence[Variant],
    count: int,
    seed: int | str,
    wanted: set[str],
    templates: PathLike | None,
) -> Iterator[tuple[str, str | bytes]]:
    from symbellman.exams.banks import canvas, moodle, practice

    if "canvas" in wanted:
        yield "canvas.zip", canvas.canvas_qti(variants, templates)
    if "moodle" in wanted:
        yield "moodle.xml", moodle.moodle_xml(variants, templates)
    if "practice" in wanted:
        yield "practice.html", practice.practice_page(exam, count, seed, variants, templates)


def _size(result: tuple[stored.Json, list[str]]) -> int:
    return len(json.dumps(result[0]))


class _VariantWriter:
    """Writes a variant's paper and key, and gives its entry in the manifest and row of answers."""

    def __init__(
        self, exam: Exam, draft: Path, suffixes: Sequence[str], templates: PathLike | None
    ) -> None:
        self.draft, self.templates, self.latex = draft, templates, LatexWriter(exam, templates)
        through_latex = {"tex", "pdf"} if "pdf" in suffixes and pdf.tex_engine() else {"tex"}
        self.in_latex = [suffix for suffix in suffixes if suffix in through_latex]
        self.others = [suffix for suffix in suffixes if suffix not in through_latex]

    def __call__(self, variant: Variant) -> tuple[stored.Json, list[str]]:
        paper, key = (self.draft / f"{k}s" / f"{k}-{variant.number:03}" for k in ("paper", "key"))
        if self.in_latex:
            for stem, source in zip((paper, key), self.latex(variant), strict=True):
                for suffix in self.in_latex:
                    made = source if suffix == "tex" else pdf.compile_latex(source)
                    write_file(stem.with_suffix(f".{suffix}"), made)
        for stem, make in ((paper, paper_document), (key, key_document)):
            document = cache(partial(make, variant))
            for suffix in self.others:
                path = stem.with_suffix(f".{suffix}")
                document(figures=suffix != "txt").save(path, templates=self.templates)
        return variant_entry(variant), tables.answer_row(variant)
