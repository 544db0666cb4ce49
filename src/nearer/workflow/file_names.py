"""Which files a fit may write beside its embedding, summary and model."""

from nearer.data.answers import Answers
from nearer.io.write.result_folder import MODELS_IDS, PARTICIPANTS_NAME
from nearer.report import groups, meaning, people
from nearer.workflow.choices import FIGURE_FORMATS, check_format
from nearer.workflow.comparison import PAGE

FIGURES = (
    "map",
    "dimension",
    "learning",
    "calibration",
    "participants",
    "weights",
    "clusters",
    "comparison",
    "attributes",
    "sparse",
)
REPORT = "report.html"
DISTANCES, NEIGHBOURS = "distances.csv", "neighbours.csv"
EVERY_NAME = [
    REPORT,
    PARTICIPANTS_NAME,
    DISTANCES,
    NEIGHBOURS,
    *people.TABLES,
    *groups.TABLES,
    *meaning.TABLES,
    PAGE,
    MODELS_IDS,
]
EVERY_NAME += [f"{name}.{form}" for name in FIGURES for form in FIGURE_FORMATS]

_MOST_ITEMS_FOR_DISTANCES, _MOST_ITEMS_FOR_NEIGHBOURS = 300, 5000


def file_names(
    answers: Answers,
    n_items: int,
    *,
    report: bool,
    figures: str | None,
    compares: bool = False,
    has_attributes: bool = False,
    is_sparse: bool = False,
    is_line: bool = False,
) -> list[str]:
    """Return what may be written beside the embedding, summary and model of so many items."""
    check_format(figures)
    wanted = {
        REPORT: report,
        PARTICIPANTS_NAME: answers.participant is not None,
        DISTANCES: report and n_items <= _MOST_ITEMS_FOR_DISTANCES,
        NEIGHBOURS: report and n_items <= _MOST_ITEMS_FOR_NEIGHBOURS,
        **dict.fromkeys(people.TABLES, answers.people is not None),
        **dict.fromkeys(groups.TABLES, compares),
        **dict.fromkeys(
            [meaning.ATTRIBUTES, meaning.DIRECTIONS, f"attributes.{figures}"], has_attributes
        ),
        **dict.fromkeys(
            [meaning.SPARSE_DIMENSIONS, meaning.SPATIAL_MAP, f"sparse.{figures}"], is_sparse
        ),
        meaning.POSITIONS: report and is_line,
    }
    return [name for name in EVERY_NAME if wanted.get(name, name.endswith(f".{figures}"))]
