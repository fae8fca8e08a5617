"""Machine operations that Numba has no name for, written as portable LLVM IR.

Kernels in other files inline these, and Numba's cache does not notice an edit here: after one,
delete the `__pycache__` folders.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic


def address(context: Any, builder: Any, array_type: Any, array: Any, index: Any, kind: Any) -> Any:
    """A pointer of type `kind` to `array[index]`, with no bounds check."""
    data = context.make_array(array_type)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [index]), kind.as_pointer())


@intrinsic
def load_eight(_: Any, array: Any, index: Any) -> Any:
    """The eight bytes that start at `array[index]`, first byte lowest."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        pointer = address(context, builder, signature.args[0], args[0], args[1], ir.IntType(64))
        return builder.load(pointer, align=1)

    return types.uint64(array, types.int64), generate


@intrinsic
def lowest_bit(_: Any, bits: Any) -> Any:
    """The position of the lowest set bit, or 64."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.cttz(args[0], ir.IntType(1)(0))

    return types.int64(types.uint64), generate
