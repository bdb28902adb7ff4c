"""Writing an exam's papers, keys, tables and question banks into a folder."""

from __future__ import annotations

import json
from collections.abc import Iterable, Sequence
from functools import cache, partial
from itertools import islice
from pathlib import Path

from symbellman.errors import InputError, excerpt, suggestion
from symbellman.exams.folder import RESPONSES, check_free, staging
from symbellman.exams.manifest import entries as manifest
from symbellman.exams.manifest import tables
from symbellman.exams.papers.documents import key_document, latex_pair, latex_pens, paper_document
from symbellman.exams.papers.pen import Pen
from symbellman.exams.reading.exam_file import load_exam
from symbellman.exams.spec.records import Exam
from symbellman.exams.variants.parallel import Prepare, collecting_rarely, for_each
from symbellman.exams.variants.supply import Variant, drawing
from symbellman.files import PathLike, write_file

DOCUMENTS = ("tex", "pdf", "docx", "html", "md", "txt")
BANKS = ("moodle", "canvas")
OUTPUTS = (*DOCUMENTS, *BANKS, "practice")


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
    check_free(Path(folder), overwrite)
    documents = [suffix for suffix in DOCUMENTS if suffix in wanted]
    coming = drawing(exam, variants, seed) if wanted != {"practice"} else iter(())
    # Papers alone can be begun before the last is drawn.
    drawn = list(islice(coming, 1 if wanted <= set(DOCUMENTS) else None))

    def draw(count: int) -> None:
        drawn.extend(islice(coming, max(count - len(drawn), 0)))

    with staging(Path(folder), overwrite) as draft:
        if "canvas" in wanted:
            from symbellman.exams.banks.canvas import canvas_qti

            write_file(draft / "canvas.zip", canvas_qti(drawn, templates))
        if "moodle" in wanted:
            from symbellman.exams.banks.moodle import moodle_xml

            write_file(draft / "moodle.xml", moodle_xml(drawn, templates))
        if "practice" in wanted:
            from symbellman.exams.banks.practice import practice_page

            page = practice_page(exam, variants, seed, avoid=drawn, templates=templates)
            write_file(draft / "practice.html", page)
        if drawn:
            _write_variants(drawn, variants, draw, seed, draft, documents, templates)
    return drawn


def _formats(formats: Iterable[str] | str) -> set[str]:
    listed = ",".join([formats] if isinstance(formats, str) else formats).split(",")
    names = [name.strip().lower().lstrip(".") for name in listed]
    wanted = {"canvas" if name == "qti" else name for name in names}
    for name in sorted(wanted - set(OUTPUTS)):
        raise InputError(f"there is no format '{excerpt(name)}'. {suggestion(name, OUTPUTS)}")
    return wanted


def _write_variants(
    variants: Sequence[Variant],
    count: int,
    draw: Prepare,
    seed: int | str,
    draft: Path,
    suffixes: Sequence[str],
    templates: PathLike | None,
) -> None:
    for name in ("papers", "keys") if suffixes else ():
        (draft / name).mkdir()

    pens = latex_pens(variants[0], templates)

    def job(index: int) -> tuple[manifest.Json, list[str]]:
        _write_documents(variants[index], draft, suffixes, templates, pens)
        return manifest.variant_entry(variants[index]), tables.answer_row(variants[index])

    entries, rows = zip(*for_each(job, count, "Writing variants", draw), strict=True)
    record = manifest.manifest_of(variants[0], seed, entries)
    write_file(draft / manifest.FILE_NAME, json.dumps(record, ensure_ascii=False) + "\n")
    write_file(draft / "answers.csv", tables.answer_table(record, rows))
    if suffixes:
        write_file(draft / RESPONSES, tables.response_sheet(record))


def _write_documents(
    variant: Variant,
    draft: Path,
    suffixes: Sequence[str],
    templates: PathLike | None,
    pens: Sequence[Pen],
) -> None:
    from symbellman.render import pdf

    stems = [draft / f"{kind}s" / f"{kind}-{variant.number:03}" for kind in ("paper", "key")]
    through_latex = {"tex", "pdf"} if "pdf" in suffixes and pdf.tex_engine() else {"tex"}
    if in_latex := [suffix for suffix in suffixes if suffix in through_latex]:
        for stem, source in zip(stems, latex_pair(variant, pens), strict=True):
            for suffix in in_latex:
                made = source if suffix == "tex" else pdf.compile_latex(source)
                write_file(stem.with_suffix(f".{suffix}"), made)
    for stem, make in zip(stems, (paper_document, key_document), strict=True):
        document = cache(partial(make, variant))
        for suffix in (suffix for suffix in suffixes if suffix not in through_latex):
            path = stem.with_suffix(f".{suffix}")
            document(figures=suffix != "txt").save(path, templates=templates)
