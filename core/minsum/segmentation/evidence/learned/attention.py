"""The decoder's attention between a few tokens and thousands of image features, with its products reordered.

As published, it projects every feature. Applying those weights to the tokens' side gives the same result for half the
work. In the subscripts, t is a token, h a head, d a dimension of a head and c a channel of a feature.
"""

from functools import partial
from typing import Any

import torch
from torch import Tensor


def reorder_attention(transformer: Any) -> None:
    """In place, for one prompt at a time."""
    for attention in (
        transformer.final_attn_token_to_image,
        *(each.cross_attn_token_to_image for each in transformer.layers),
    ):
        attention.forward = partial(_tokens_to_image, attention)
    for attention in (each.cross_attn_image_to_token for each in transformer.layers):
        attention.forward = partial(_image_to_tokens, attention)


def _tokens_to_image(attention: Any, query: Tensor, key: Tensor, value: Tensor, **_: object) -> tuple[Tensor, None]:
    heads = attention.num_attention_heads, attention.head_dim
    queries = attention.q_proj(query).view(-1, *heads) * attention.scaling
    probes = torch.einsum("thd,hdc->thc", queries, attention.k_proj.weight.view(*heads, -1))
    shares = _matches(probes, key).softmax(dim=-1)  # The keys' bias is the same for every feature, so it cancels.
    values = torch.einsum("thc,hdc->thd", shares @ value[0, 0], attention.v_proj.weight.view(*heads, -1))
    return attention.o_proj(values.flatten(1) + attention.v_proj.bias)[None, None], None


def _image_to_tokens(attention: Any, query: Tensor, key: Tensor, value: Tensor) -> tuple[Tensor, None]:
    heads = attention.num_attention_heads, attention.head_dim
    keys = attention.k_proj(key).view(-1, *heads) * attention.scaling
    probes = torch.einsum("thd,hdc->thc", keys, attention.q_proj.weight.view(*heads, -1))
    offsets = (keys * attention.q_proj.bias.view(heads)).sum(dim=-1, keepdim=True)
    shares = (_matches(probes, query) + offsets).softmax(dim=0)
    values = attention.v_proj(value).view(-1, *heads)
    outputs = torch.einsum("thd,chd->thc", values, attention.o_proj.weight.view(-1, *heads))
    return torch.addmm(attention.o_proj.bias, shares.flatten(0, 1).T, outputs.flatten(0, 1))[None, None], None


def _matches(probes: Tensor, features: Tensor) -> Tensor:
    """[token, head, feature]. As one product, which is faster than one for each token."""
    return (features[0, 0] @ probes.flatten(0, 1).T).T.reshape(*probes.shape[:2], -1)
