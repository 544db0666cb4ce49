"""nearer compare"""

from pathlib import Path
from typing import Annotated

from typer import Argument

from nearer.cli.options import By, Features, Figures, Images, RandomSeed, number, output_to
from nearer.cli.read_options import with_read_options
from nearer.errors import InputError
from nearer.io.options import ReadOptions
from nearer.workflow.choices import LEAST_PERMUTATIONS, N_PERMUTATIONS

_SOURCES = "Answers, with --by. Or two saved models, each a model.npz or its folder."


@with_read_options
def command(
    reading: ReadOptions,
    files: Annotated[list[Path], Argument(metavar="FILE...", help=_SOURCES)],
    by: By = None,
    output: Annotated[
        Path | None, output_to("DIR", "Folder for the results. [default: NAME-comparison]")
    ] = None,
    permutations: Annotated[
        int, number("Other arrangements of the labels to try.", LEAST_PERMUTATIONS)
    ] = N_PERMUTATIONS,
    dim: Annotated[int | None, number("Dimensions. [default: as the answers show]")] = None,
    features: Features = None,
    images: Images = None,
    figures: Figures = None,
    seed: RandomSeed = 0,
) -> None:
    """Test whether groups or conditions have different maps, or align two saved maps."""
    from nearer.analysis.groups.saved_maps import compare_maps
    from nearer.cli.inputs import (
        files_read,
        folder_after,
        keeping,
        materials,
        origin_of,
        read_aloud,
    )
    from nearer.cli.terminal import note, showing_progress
    from nearer.io.write.model_file import MODEL_NAME, model_path, read_model
    from nearer.io.write.result_folder import Origin
    from nearer.methods.bayesian.precompiling import compiling_on_a_spare_core
    from nearer.methods.registry import method_named
    from nearer.workflow.comparison import Comparison, check_comparison_folder
    from nearer.workflow.features import with_features
    from nearer.workflow.study import item_pictures, run_comparison

    if by is None and (len(files) != 2 or any(model_path(own).suffix != ".npz" for own in files)):
        raise InputError(
            "Give answers and the column to compare, as in --by group. Or give two saved models."
        )
    features, images = materials(files, features, images)
    sources = [own.parent if own.name == MODEL_NAME else own for own in files]
    origin = Origin(sources, [origin_of(files, reading).selection, by])
    folder, form = output or folder_after(origin, "comparison"), figures and figures.value
    inputs = list(map(model_path, files)) if by is None else files_read(files, reading)
    check_comparison_folder(folder, form, [*inputs, *(features or ())])
    method = method_named("auto", random_state=seed, n_components=dim)
    if by is None:
        contrast = compare_maps([read_model(own).fit for own in files], _names_of(files))
        result = Comparison(contrast, item_pictures(images, contrast.items, method), origin, [])
    else:
        answers = read_aloud(files, keeping(reading, by))
        guided, pictures = (
            with_features(method, features or None, answers),
            item_pictures(images, answers.items, method),
        )
        with showing_progress(), compiling_on_a_spare_core():
            result = run_comparison(answers, by, guided, permutations, pictures, origin)
    written = result.save(folder, figures=form)
    for text in result.notes:
        note(f"Note: {text}")
    print(result)
    print(f"Wrote {', '.join(path.name for path in written)} to {folder}")


def _names_of(models: list[Path]) -> list[str]:
    """Name each model after its file or folder. A whole path would say too much in a page."""
    from nearer.data.pseudonyms import scrubber
    from nearer.io.write.model_file import MODEL_NAME

    paths = [own.resolve() for own in models]
    names = [own.parent.name if own.name == MODEL_NAME else own.name for own in paths]
    names = list(map(scrubber([]), names))
    return names if len(set(names)) > 1 else ["first", "second"]
