"""Build the article: execute the chapters, then typeset them."""

import re
from collections.abc import Sequence
from pathlib import Path

from tqdm import tqdm

from mar_theory import locations
from mar_theory.files import write_atomically
from mar_theory.report.cells import NO_PREVIEWS_VARIABLE
from mar_theory.report.execution import execute
from mar_theory.report.notebooks import chapters, readable, store
from mar_theory.report.typeset import manuscript, typeset

FIGURES = locations.PAPER.parent / "figures"


def build(
    out: Path,
    *,
    results: Path,
    only: Sequence[str] = (),
    refresh: bool = False,
    jobs: int = 1,
    progress: bool = False,
) -> int:
    """Write the PDF, the HTML, the figures and the executed notebooks under `out`.

    `only` limits the build to some chapters. `refresh` also rewrites their committed notebooks and
    figures; without it nothing outside `out` changes. `jobs` chapters run at a time.
    Returns the number of pages before the supplement.
    """
    if refresh and not locations.IS_CHECKOUT:
        raise ValueError("--refresh rewrites the sources, so it needs a checkout")
    out = out.resolve()
    sources = chapters(only)
    (out / "figures").mkdir(parents=True, exist_ok=True)
    environment = {
        locations.RESULTS_VARIABLE: str(results.resolve()),
        locations.FIGURES_VARIABLE: str(out / "figures"),
    }
    if not refresh:
        environment[NO_PREVIEWS_VARIABLE] = "1"
    with tqdm(total=len(sources), unit="chapter", disable=not progress) as bar:
        notebooks = execute(sources, environment, jobs=jobs, on_chapter=bar.update)
    lessons = {name: readable(notebook) for name, notebook in notebooks.items()}
    for name, lesson in lessons.items():
        store(lesson, out / "notebooks" / f"{name}.ipynb")
    markdown = manuscript(notebooks)
    pages = typeset(markdown, out, excerpt=bool(only))
    if refresh:
        for source in sources:
            store(lessons[source.stem], source.with_suffix(".ipynb"))
        for name in figures_shown(markdown):
            write_atomically(FIGURES / name, (out / "figures" / name).read_bytes())
        if not only:
            for path in FIGURES.glob("*.svg"):
                if path.name not in figures_shown(markdown):
                    path.unlink()
    return pages


def figures_shown(markdown: str) -> set[str]:
    return set(re.findall(r"!\[\]\(figures/([\w-]+\.svg)\)", markdown))
