"""Fast inference for `lookalike`'s MLPs, averaged over the ensemble and over input orders.

Each MLP has two hidden SiLU layers.

This is where a search spends most of its time. Sixteen rows go through all layers together, so
nothing leaves the cache, and a row's result does not depend on the rows around it.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from oodlink.kernels.compiling import kernel, run_in_slices
from oodlink.kernels.lanes import filled, load, store

# Four sums of sixteen lanes fill half of AVX2's registers, and keep its multipliers busy.
UNITS_AT_ONCE, _TILE = 4, 16
_RUN = 64 * _TILE


class Weights(NamedTuple):
    """The MLPs' weights. Each layer is `[members, outputs, inputs + 1]`, with the bias last."""

    first: np.ndarray
    second: np.ndarray
    last: np.ndarray


def mean_output(rows: np.ndarray, orders: np.ndarray, weights: Weights) -> np.ndarray:
    """The mean output of all MLPs for each of `rows`, over all `orders` of its columns.

    Each row of `orders` lists the columns of `rows` in the order in which the MLPs read them.
    """
    out = np.empty(len(rows), np.float32)
    costs = np.full(-(-len(rows) // _RUN), _RUN * weights.second.size // 100)
    run_in_slices(_mean_output, costs, rows, orders, weights, out)
    return out


@kernel
def _mean_output(
    start: int, stop: int, rows: np.ndarray, orders: np.ndarray, weights: Weights, out: np.ndarray
) -> None:
    first_layers, second_layers, last_layers = weights
    members, width = len(last_layers), second_layers.shape[1]
    inputs, total = np.zeros((rows.shape[1], _TILE), np.float32), np.empty((1, _TILE), np.float32)
    lower, upper = np.empty((width, _TILE), np.float32), np.empty((width, _TILE), np.float32)
    lower_flat, upper_flat = lower.reshape(-1), upper.reshape(-1)
    for first in range(start * _RUN, min(stop * _RUN, len(rows)), _TILE):
        count, outputs = min(_TILE, len(rows) - first), filled(np.float32(0), _TILE)
        for order in range(len(orders)):
            for unit in range(len(inputs)):
                column = np.uint64(orders[order, unit])
                for lane in range(count):
                    inputs[unit, lane] = rows[np.uint64(first + lane), column]
            # Summed apart, two orders give the same total whichever comes first.
            of_order = filled(np.float32(0), _TILE)
            for member in range(members):
                _linear(first_layers, member, inputs, lower)
                _silu(lower_flat)
                _linear(second_layers, member, lower, upper)
                _silu(upper_flat)
                output = filled(last_layers[member, 0, width], _TILE)
                for unit in range(width):
                    output += load(upper, unit, 0, _TILE) * last_layers[member, 0, unit]
                of_order += output
            outputs += of_order
        store(total, 0, 0, outputs / (members * len(orders)))
        for lane in range(count):
            out[first + lane] = total[0, lane]


@kernel
def _linear(layers: np.ndarray, member: int, x: np.ndarray, y: np.ndarray) -> None:
    m, inputs = np.uint64(member), len(x)
    for block in range(len(y) // UNITS_AT_ONCE):
        o = UNITS_AT_ONCE * block
        a, b = filled(layers[m, o, inputs], _TILE), filled(layers[m, o + 1, inputs], _TILE)
        c, d = filled(layers[m, o + 2, inputs], _TILE), filled(layers[m, o + 3, inputs], _TILE)
        for i in range(inputs):
            unit = load(x, i, 0, _TILE)
            a, b = a + unit * layers[m, o, i], b + unit * layers[m, o + 1, i]
            c, d = c + unit * layers[m, o + 2, i], d + unit * layers[m, o + 3, i]
        store(y, o, 0, a)
        store(y, o + 1, 0, b)
        store(y, o + 2, 0, c)
        store(y, o + 3, 0, d)


@partial(kernel, fastmath={"contract"})
def _silu(values: np.ndarray) -> None:
    for place in range(len(values)):
        values[place] /= _one_plus_exp_of_minus(values[place])


@partial(kernel, inline="always")
def logistic(x: np.float32) -> np.float32:
    return np.float32(1) / _one_plus_exp_of_minus(x)


@partial(kernel, inline="always")
def _one_plus_exp_of_minus(x: np.float32) -> np.float32:
    """The library's `exp` would be called once for each lane."""
    f = np.float32
    power = min(max(x * f(-1.4426950408889634), f(-60)), f(60))
    whole = np.rint(power)
    r = (power - whole) * f(0.6931471805599453)
    high = f(1 / 6) + r * (f(1 / 24) + r * (f(1 / 120) + r * f(1 / 720)))
    series = f(1) + r * (f(1) + r * (f(1 / 2) + r * high))
    return f(1) + series * np.int32((np.int32(whole) + 127) << 23).view(np.float32)
