"""Runs Segment Anything 2 (Ravi et al. 2024). It is imported only when a model is loaded, since torch is an extra."""

from collections import OrderedDict
from collections.abc import Hashable
from pathlib import Path
from threading import Lock
from typing import Any, NamedTuple

import numpy as np
import torch
import transformers
from torch.nn import functional

from minsum.arrays import Array
from minsum.errors import ModelError
from minsum.segmentation.evidence.learned.attention import reorder_attention

_MOST_ENCODINGS = 12  # Of 16 MB each.
_MEAN, _DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)  # Of the colours that it was trained on.
_IOU_TOKEN, _FIRST_MASK_TOKEN = 1, 2


class _Encoding(NamedTuple):
    """Features as [1, channel, y, x], with the channels last in memory, as the decoder reads them."""

    fine: torch.Tensor
    middle: torch.Tensor
    coarse: torch.Tensor


class Network:
    """Keeps the latest encodings. One thread may decode while another encodes."""

    def __init__(self, folder: Path) -> None:
        self._device = torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")
        self._model = _load(folder).to(self._device)
        reorder_attention(self._model.mask_decoder.transformer)
        with torch.inference_mode():
            self._positions = _channels_last(self._model.get_image_wide_positional_embeddings())
        self._encodings: OrderedDict[Hashable, _Encoding] = OrderedDict()
        self._lock = Lock()

    def side(self) -> int:
        """Of the square that pictures are stretched to."""
        return int(self._model.prompt_encoder.input_image_size)

    def has(self, key: Hashable) -> bool:
        return key in self._encodings

    @torch.inference_mode()
    def encode(self, key: Hashable, picture: Array) -> None:
        """`picture` is [side, side, RGB] bytes."""
        colours = torch.from_numpy(picture).to(self._device) / 255
        colours = (colours - colours.new_tensor(_MEAN)) / colours.new_tensor(_DEVIATION)
        fine, middle, coarse = self._model.get_image_embeddings(colours.permute(2, 0, 1)[None])
        coarse = coarse + self._model.prompt_encoder.no_mask_embed.weight.reshape(1, -1, 1, 1)
        encoding = _Encoding(*map(_channels_last, (fine, middle, coarse)))
        with self._lock:
            self._encodings[key] = encoding
            if len(self._encodings) > _MOST_ENCODINGS:
                self._encodings.popitem(last=False)

    @torch.inference_mode()
    def decode(self, key: Hashable, box: Array | None, clicks: Array, inside: Array) -> tuple[Array, Array] | None:
        """Four masks as logits [mask, y, x], and the IoU that it expects of each. None if `key` is not encoded.

        Places are in the stretched picture. These are the steps of `Sam2Model.forward`, which gives either one mask or
        the other three, and spends half its time copying between layouts.
        """
        with self._lock:
            if key not in self._encodings:
                return None
            self._encodings.move_to_end(key)
            encoding = self._encodings[key]
        decoder = self._model.mask_decoder
        outputs = torch.cat([decoder.obj_score_token.weight, decoder.iou_token.weight, decoder.mask_tokens.weight])
        tokens = torch.cat([outputs[None, None], self._embedded(box, clicks, inside)], dim=2)
        tokens, features = decoder.transformer(tokens, encoding.coarse, self._positions, attention_similarity=None)
        tokens = tokens[0, 0]

        features = features[0].unflatten(1, encoding.coarse.shape[2:]).permute(0, 3, 1, 2)
        features = decoder.upscale_conv1(features).add_(encoding.middle)
        features = functional.gelu(decoder.upscale_layer_norm(features))
        features = functional.gelu(decoder.upscale_conv2(features).add_(encoding.fine))
        heads = enumerate(decoder.output_hypernetworks_mlps, _FIRST_MASK_TOKEN)
        weights = torch.stack([head(tokens[token]) for token, head in heads])
        logits = (weights @ features[0].flatten(1)).reshape(-1, *features.shape[2:])
        return logits.cpu().numpy(), decoder.iou_prediction_head(tokens[_IOU_TOKEN]).cpu().numpy()

    def _embedded(self, box: Array | None, clicks: Array, inside: Array) -> torch.Tensor:
        def batch(values: Array, dtype: type) -> torch.Tensor:
            return torch.from_numpy(values.astype(dtype))[None, None].to(self._device)

        points = batch(clicks, np.float32) if len(clicks) else None
        boxes = None if box is None else batch(box.ravel(), np.float32)
        embedded: torch.Tensor = self._model.prompt_encoder(points, batch(inside, np.int64), boxes, None)[0]
        return embedded


def _channels_last(features: torch.Tensor) -> torch.Tensor:
    return features.contiguous(memory_format=torch.channels_last)


def _load(folder: Path) -> Any:
    """Only safetensors are read, and no code that comes with a model is run."""
    # The published weights include those for video, of which transformers would warn at each load.
    verbosity = transformers.logging.get_verbosity()
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        model, report = transformers.Sam2Model.from_pretrained(
            folder, local_files_only=True, use_safetensors=True, dtype=torch.float32, output_loading_info=True
        )
    except Exception as error:  # Each library under it has errors of its own for a damaged file.
        raise ModelError(f"The model in {folder} is damaged, or is not a SAM 2 model.") from error
    finally:
        transformers.logging.set_verbosity(verbosity)
    if report["missing_keys"]:  # They would be made up at random.
        raise ModelError(f"The model in {folder} is not a whole SAM 2 model.")
    return model.eval()
