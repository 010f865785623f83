"""Scratch space for Numba kernels."""

from typing import Any

from numba import types
from numba.core import cgutils
from numba.extending import intrinsic


def _on_stack(typing_context: Any, size: Any, like: Any) -> Any:
    """A pointer to `size` numbers of the type of the array `like`; wrap it in `numba.carray`.

    The compiler knows that no argument overlaps the stack, so it vectorises loops that store
    there. With an ordinary array it must check, and gives up when a loop reads many rows.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        number = context.get_data_type(like.dtype)
        return cgutils.alloca_once(builder, number, size=size.literal_value)

    return types.CPointer(like.dtype)(size, like), generate


on_stack: Any = intrinsic(prefer_literal=True)(_on_stack)
