"""What each thread has worked out about tokens, remembered from call to call. Each form has one slot."""

import threading
from collections.abc import Callable
from typing import Any, TypeVar, cast
from weakref import ref

from minsum.arrays import Array
from minsum.jit import inline
from minsum.text.model import TextModel

_Memo = TypeVar("_Memo")
_kept = threading.local()


def memo_for(model: TextModel, make: Callable[[], _Memo]) -> _Memo:
    """This thread's result of `make`, whose `forms` are cleared if the model is another than before."""
    memos: dict[object, tuple[Callable[[], object], Any]] = vars(_kept).setdefault("memos", {})
    if make not in memos:
        memos[make] = ref(model), make()
    owner, memo = memos[make]
    if owner() is not model:
        memo.forms.fill(0)
    memos[make] = ref(model), memo
    return cast(_Memo, memo)


def forget_tokens() -> None:
    """Those that this thread has seen."""
    for _, memo in vars(_kept).get("memos", {}).values():
        memo.forms.fill(0)


@inline
def claim_slot(forms: Array, form: int) -> tuple[int, bool]:
    """The form's slot, and whether that has yet to be filled. The number of slots is a power of two."""
    slot = form >> 40 & len(forms) - 1
    new = bool(forms[slot] != form)
    forms[slot] = form
    return slot, new
