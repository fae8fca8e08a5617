"""`@kernel`: a Numba function compiled once, from its annotations, on first use.

A fixed signature means that read-only, memory-mapped and ordinary arrays share one compilation,
so nothing compiles after the first run. Arrays must be C-contiguous and of the annotated type;
the `Out` types are the ones a kernel may write to.

Numba's cache misses edits to a callee in another file: keep `@inline` helpers beside their kernel.
"""

from collections.abc import Callable
from functools import cache, wraps
from typing import Annotated, Any, ParamSpec, TypeVar, get_type_hints

import numba
import numpy as np
from numba import types
from numpy.typing import NDArray

P = ParamSpec("P")
R = TypeVar("R")


def _array(kind: Any, dimensions: int = 1, readonly: bool = True) -> Any:
    return types.Array(kind, dimensions, "C", readonly=readonly)


U8 = Annotated[NDArray[np.uint8], _array(types.uint8)]
U16 = Annotated[NDArray[np.uint16], _array(types.uint16)]
U32 = Annotated[NDArray[np.uint32], _array(types.uint32)]
I32 = Annotated[NDArray[np.int32], _array(types.int32)]
I64 = Annotated[NDArray[np.int64], _array(types.int64)]
F32 = Annotated[NDArray[np.float32], _array(types.float32)]
F64 = Annotated[NDArray[np.float64], _array(types.float64)]
I32Table = Annotated[NDArray[np.int32], _array(types.int32, 2)]
I64Table = Annotated[NDArray[np.int64], _array(types.int64, 2)]
OutU8 = Annotated[NDArray[np.uint8], _array(types.uint8, readonly=False)]
OutU16 = Annotated[NDArray[np.uint16], _array(types.uint16, readonly=False)]
OutU32 = Annotated[NDArray[np.uint32], _array(types.uint32, readonly=False)]
OutU64 = Annotated[NDArray[np.uint64], _array(types.uint64, readonly=False)]
OutI32 = Annotated[NDArray[np.int32], _array(types.int32, readonly=False)]
OutI64 = Annotated[NDArray[np.int64], _array(types.int64, readonly=False)]
OutF32 = Annotated[NDArray[np.float32], _array(types.float32, readonly=False)]
OutF64 = Annotated[NDArray[np.float64], _array(types.float64, readonly=False)]
OutI32Table = Annotated[NDArray[np.int32], _array(types.int32, 2, readonly=False)]
OutI64Table = Annotated[NDArray[np.int64], _array(types.int64, 2, readonly=False)]

_SCALARS = {int: types.int64, float: types.float64, bool: types.boolean}
_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: Callable[P, R]) -> Callable[P, R]:
    """Compile `function` for calls from Python."""

    @cache
    def compiled() -> Any:
        hints = get_type_hints(function, include_extras=True)
        del hints["return"]
        signature = tuple(_SCALARS.get(hint) or hint.__metadata__[0] for hint in hints.values())
        try:
            return numba.njit(signature, cache=True, **_OPTIONS)(function)
        except RuntimeError:  # no cache directory is writable
            return numba.njit(signature, **_OPTIONS)(function)

    @wraps(function)
    def call(*args: P.args, **kwargs: P.kwargs) -> R:
        return compiled()(*args, **kwargs)  # type: ignore[no-any-return,unused-ignore]

    return call


def inline(function: Callable[P, R]) -> Callable[P, R]:
    """Compile `function` for calls from kernels. It cannot allocate, so it counts no references."""
    options = {"forceinline": True, "no_cpython_wrapper": True, "_nrt": False, **_OPTIONS}
    return numba.njit(**options)(function)  # type: ignore[no-any-return,unused-ignore]
