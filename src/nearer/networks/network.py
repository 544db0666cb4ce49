"""A pretrained network, which gives a vector for each item from each of some layers."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from numpy.typing import NDArray
from PIL import Image

from nearer.errors import InputError

OUTPUT = "output"

_MOST_TOKENS = 512


class Network:
    """It describes either pictures or texts. No code that comes with a model is run."""

    def __init__(
        self, folder: Path, name: str, layers: Sequence[str] | None, *, sees: bool
    ) -> None:
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        self._name, self._sees, self._layers = name, sees, layers
        options = {"local_files_only": True, "trust_remote_code": False}
        try:
            model = transformers.AutoModel.from_pretrained(folder, dtype=torch.float32, **options)
            self._model = self._tower(model)
            reader = transformers.AutoProcessor if sees else transformers.AutoTokenizer
            self._reader = reader.from_pretrained(folder, **options)
        except InputError:
            raise
        except Exception as error:  # each architecture fails in its own way
            reason = str(error).strip().splitlines()[0][:200]
            raise InputError(f"Cannot load the model {name!r}: {reason}") from error
        self._device = "cuda" if torch.cuda.is_available() else "cpu"
        self._model.to(self._device).eval()

    def _tower(self, model: Any) -> Any:
        """Return the part that takes this kind of item, in a model such as CLIP that has two."""
        tower = getattr(model, "vision_model" if self._sees else "text_model", model)
        tower = tower.get_encoder() if tower.config.is_encoder_decoder and not self._sees else tower
        if tower.main_input_name != ("pixel_values" if self._sees else "input_ids"):
            raise InputError(
                f"The model {self._name!r} does not take {'pictures' if self._sees else 'text'}."
            )
        return tower

    def unknown_texts(self, texts: list[str]) -> list[str]:
        """Return the texts with letters that are not in the network's vocabulary."""
        tokens, unknown = self._reader(texts, add_special_tokens=False), self._reader.unk_token_id
        return [
            text for text, own in zip(texts, tokens["input_ids"], strict=True) if unknown in own
        ]

    def describe(
        self, items: Sequence[Image.Image] | Sequence[str]
    ) -> dict[str, NDArray[np.float32]]:
        """Return for each layer a row for each item: its mean over the patches or the words."""
        if self._sees:
            reader = getattr(self._reader, "image_processor", self._reader)
            inputs = {"pixel_values": reader(list(items), return_tensors="pt")["pixel_values"]}
        else:
            self._reader.pad_token = self._reader.pad_token or self._reader.eos_token
            length = min(self._reader.model_max_length, _MOST_TOKENS)
            options = {"padding": True, "truncation": True, "max_length": length}
            tokens = self._reader(list(items), return_tensors="pt", padding_side="right", **options)
            inputs = {name: tokens[name] for name in ("input_ids", "attention_mask")}
        inputs = {name: value.to(self._device) for name, value in inputs.items()}
        with torch.inference_mode():
            found = self._model(**inputs, output_hidden_states=True)
            mask, blocks = inputs.get("attention_mask"), {}
            for layer in self._chosen(len(found.hidden_states) - 1):
                if layer != OUTPUT:
                    blocks[f"layer{layer}"] = _mean(found.hidden_states[int(layer)], mask)
                elif self._sees and found.last_hidden_state.ndim == 3:
                    blocks[OUTPUT] = found.last_hidden_state[:, 0]  # the token for the whole
                else:
                    blocks[OUTPUT] = _mean(found.last_hidden_state, mask)
        return {name: own.cpu().numpy().copy() for name, own in blocks.items()}

    def _chosen(self, depth: int) -> list[str]:
        """Return the layers that were asked for, or the output and some at even steps before it."""
        usual = [depth - 1, 3 * depth // 4, depth // 2, depth // 4] if self._sees else [depth // 2]
        known = [OUTPUT, *map(str, range(1, depth + 1))]
        layers = self._layers or [OUTPUT, *(str(own) for own in usual if own)]
        layers = list(dict.fromkeys(own.casefold().removeprefix("layer") for own in layers))
        if unknown := [own for own in layers if own not in known]:
            raise InputError(
                f"The model {self._name!r} has the layers 1 to {depth} and {OUTPUT!r}, not "
                f"{unknown[0]!r}."
            )
        return layers


def _mean(states: Any, mask: Any) -> Any:
    if mask is not None:
        return (states * mask[:, :, None]).sum(dim=1) / mask.sum(dim=1, keepdim=True).clamp(min=1)
    return states.mean(dim=(2, 3)) if states.ndim == 4 else states[:, 1:].mean(dim=1)
