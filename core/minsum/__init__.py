"""Fast min-sum matrix products, exact inference, and the applications built on them.

Names load on first use, so that `import minsum` does not pay for numba.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from minsum import hops
    from minsum.cancel import Cancel
    from minsum.errors import Cancelled, InputError, MinSumError, ModelError
    from minsum.formats.uai import read_uai
    from minsum.geometry.masks import Mask
    from minsum.inference import LOOPS
    from minsum.inference.exact.junction_tree import min_marginals
    from minsum.inference.loops.iteration import iterate
    from minsum.inference.model import Model, Solution
    from minsum.inference.race import race
    from minsum.inference.solve import solve
    from minsum.matching.images.aligner import Aligner, align
    from minsum.matching.images.detection import detect_points
    from minsum.matching.images.result import Alignment
    from minsum.matching.match import match_all, match_points
    from minsum.matching.result import Match
    from minsum.matching.ring import RingProblem
    from minsum.msp import METHODS
    from minsum.msp.dispatch import min_sum_product
    from minsum.msp.tracing import Trace, trace_product
    from minsum.parallel import set_threads
    from minsum.ranking.rank import Ranking, RankProblem, aggregate_ranks
    from minsum.segmentation.evidence.learned.model import LearnedModel
    from minsum.segmentation.following.follower import Followed, follow
    from minsum.segmentation.photo import Photo
    from minsum.segmentation.priors import Conflict
    from minsum.segmentation.prompts import Polygon, Stroke
    from minsum.segmentation.result import Patch, Segmentation
    from minsum.segmentation.scene import Scene, SceneObject
    from minsum.segmentation.segment import (
        PixelProblem,
        label_pixels,
        segment,
        segment_at,
        segment_box,
        segment_objects,
    )
    from minsum.segmentation.session import Session
    from minsum.segmentation.similar.objects import find_similar
    from minsum.segmentation.snake.problem import Snake, SnakeProblem, fit_snake
    from minsum.segmentation.stacking import stacked
    from minsum.text import LANGUAGES
    from minsum.text.denoise import denoise, denoise_stream
    from minsum.text.model import TextModel
    from minsum.text.noise import corrupt
    from minsum.text.result import Confusion, Denoised, Edit
    from minsum.text.skip_chain import SkipChainProblem

__all__ = [
    "LANGUAGES",
    "LOOPS",
    "METHODS",
    "Aligner",
    "Alignment",
    "Cancel",
    "Cancelled",
    "Conflict",
    "Confusion",
    "Denoised",
    "Edit",
    "Followed",
    "InputError",
    "LearnedModel",
    "Mask",
    "Match",
    "MinSumError",
    "Model",
    "ModelError",
    "Patch",
    "Photo",
    "PixelProblem",
    "Polygon",
    "RankProblem",
    "Ranking",
    "RingProblem",
    "Scene",
    "SceneObject",
    "Segmentation",
    "Session",
    "SkipChainProblem",
    "Snake",
    "SnakeProblem",
    "Solution",
    "Stroke",
    "TextModel",
    "Trace",
    "aggregate_ranks",
    "align",
    "corrupt",
    "denoise",
    "denoise_stream",
    "detect_points",
    "find_similar",
    "fit_snake",
    "follow",
    "hops",
    "iterate",
    "label_pixels",
    "match_all",
    "match_points",
    "min_marginals",
    "min_sum_product",
    "race",
    "read_uai",
    "segment",
    "segment_at",
    "segment_box",
    "segment_objects",
    "set_threads",
    "solve",
    "stacked",
    "trace_product",
]

_HOMES = {
    "cancel": ("Cancel",),
    "errors": ("Cancelled", "InputError", "MinSumError", "ModelError"),
    "inference": ("LOOPS",),
    "inference.loops.iteration": ("iterate",),
    "inference.exact.junction_tree": ("min_marginals",),
    "inference.model": ("Model", "Solution"),
    "inference.race": ("race",),
    "inference.solve": ("solve",),
    "matching.images.detection": ("detect_points",),
    "matching.images.aligner": ("Aligner", "align"),
    "matching.images.result": ("Alignment",),
    "matching.match": ("match_all", "match_points"),
    "matching.result": ("Match",),
    "matching.ring": ("RingProblem",),
    "msp": ("METHODS",),
    "msp.dispatch": ("min_sum_product",),
    "parallel": ("set_threads",),
    "geometry.masks": ("Mask",),
    "segmentation.prompts": ("Polygon", "Stroke"),
    "segmentation.scene": ("Scene", "SceneObject"),
    "segmentation.session": ("Session",),
    "segmentation.stacking": ("stacked",),
    "segmentation.evidence.learned.model": ("LearnedModel",),
    "segmentation.following.follower": ("Followed", "follow"),
    "segmentation.photo": ("Photo",),
    "segmentation.result": ("Patch", "Segmentation"),
    "segmentation.priors": ("Conflict",),
    "segmentation.segment": ("PixelProblem", "label_pixels", "segment", "segment_at", "segment_box", "segment_objects"),
    "segmentation.similar.objects": ("find_similar",),
    "segmentation.snake.problem": ("Snake", "SnakeProblem", "fit_snake"),
    "formats.uai": ("read_uai",),
    "msp.tracing": ("Trace", "trace_product"),
    "ranking.rank": ("Ranking", "RankProblem", "aggregate_ranks"),
    "text": ("LANGUAGES",),
    "text.denoise": ("denoise", "denoise_stream"),
    "text.model": ("TextModel",),
    "text.noise": ("corrupt",),
    "text.result": ("Confusion", "Denoised", "Edit"),
    "text.skip_chain": ("SkipChainProblem",),
}


def __getattr__(name: str) -> Any:
    if name == "hops":
        return import_module("minsum.hops")
    for module, names in _HOMES.items():
        if name in names:
            globals()[name] = getattr(import_module(f"minsum.{module}"), name)
            return globals()[name]
    raise AttributeError(f"module 'minsum' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
