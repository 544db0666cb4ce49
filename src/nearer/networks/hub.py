"""Finding a network's files: in a folder, in the cache, or on Hugging Face."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from huggingface_hub import constants, snapshot_download
from huggingface_hub.utils import tqdm

from nearer.errors import InputError

_SETTINGS = ["*.json", "*.txt", "*.model"]
_WEIGHTS = ["model*.safetensors", "pytorch_model*.bin"]  # of which the first that exists will do
_LONGEST_WAIT = 24 * 3600  # seconds
_ELSEWHERE = ["*/*"]  # copies for other frameworks


class _Silent(tqdm):
    """A progress bar that shows nothing, for the list of files that comes before a download."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options | {"disable": True})


def model_folder(name: str, say: Callable[[str], None]) -> Path:
    """Return the folder of a network, after saying what must be downloaded, if anything."""
    if (folder := Path(name).expanduser()).is_dir():
        return folder
    # A setting that means "never" would overflow the wait of the hub's HTTP client.
    constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, _LONGEST_WAIT)
    wishes = {
        weights: {"allow_patterns": [*_SETTINGS, weights], "ignore_patterns": _ELSEWHERE}
        for weights in _WEIGHTS
    }
    for weights, wanted in wishes.items():
        with suppress(OSError, ValueError):
            folder = Path(snapshot_download(name, local_files_only=True, **wanted))
            if any(folder.glob(weights)):
                return folder
    try:
        for weights, wanted in wishes.items():
            files = snapshot_download(name, dry_run=True, tqdm_class=_Silent, **wanted)
            if any(Path(file.filename).match(weights) for file in files):
                size = sum(file.file_size for file in files if file.will_download)
                say(
                    f"Downloading {name} ({size / 1e6:,.0f} MB) from {constants.ENDPOINT} to "
                    f"{constants.HF_HUB_CACHE}. None of your items is sent."
                )
                return Path(snapshot_download(name, **wanted))
    except Exception as error:  # the hub's own, and those of its HTTP library
        raise InputError(
            f"The model {name!r} is not on this computer, and could not be downloaded: "
            f"{str(error).strip().splitlines()[0][:200].rstrip('.')}. Check its name and the "
            f"network. Or run `hf download {name} --local-dir DIR` on a computer that is online, "
            "copy DIR here, and pass --model DIR."
        ) from error
    raise InputError(f"The model {name!r} has no weights for PyTorch.")
