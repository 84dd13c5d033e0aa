"""The forward and backward pass of a narrow MLP on many examples, a tile of examples at a time.

BLAS is slow on such thin products, and torch would take every layer through main memory. Here one
vector holds a unit's values for a whole tile, which stays in the cache through all layers.
Inputs and outputs have a row per unit.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from oodlink.kernels.compiling import kernel, run_in_slices
from oodlink.kernels.lanes import filled, folded, load, store, unless_above

_TILE = 64
# Gradients are summed within a fixed run of tiles, so threads do not change the order of sums.
_RUN = 128 * _TILE
_ROOT_HALF_BITS = 0x3F3504F3

# For what is called once a tile and allocates nothing: it then counts no references.
_leaf = partial(kernel, _nrt=False)


class Layers(NamedTuple):
    """An MLP as the kernels read it.

    Attributes:
        parameters: Each layer's weights, and then its biases.
        widths: The inputs', and each layer's.
        log_floor: Unless it is 0, the first layer takes `log(x + log_floor)`, for `x >= 0`.
    """

    parameters: np.ndarray
    widths: np.ndarray
    log_floor: np.float32


def mlp_forward(x: np.ndarray, layers: Layers) -> np.ndarray:
    y = np.empty((layers.widths[-1], x.shape[1]), np.float32)
    run_in_slices(_forward, _costs(x, layers), x, layers, y)
    return y


def mlp_backward(x: np.ndarray, layers: Layers, of_y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The gradients of `x` and of the parameters. The hidden layers are computed again."""
    costs = 3 * _costs(x, layers)
    of_x, by_run = np.empty_like(x), np.zeros((len(costs), len(layers.parameters), 8), np.float32)
    run_in_slices(_backward, costs, x, layers, of_y, of_x, by_run)
    return of_x, np.einsum("rpl->p", by_run)


def _costs(x: np.ndarray, layers: Layers) -> np.ndarray:
    return np.full(-(-x.shape[1] // _RUN), _RUN * len(layers.parameters) // 500)


@kernel
def _forward(start: int, stop: int, x: np.ndarray, layers: Layers, y: np.ndarray) -> None:
    units = np.empty((layers.widths.sum(), _TILE), np.float32)
    for first in range(start * _RUN, min(stop * _RUN, x.shape[1]), _TILE):
        _through_layers(x, first, layers, units)
        _put(units, len(units) - len(y), y, first)


@kernel
def _backward(
    start: int,
    stop: int,
    x: np.ndarray,
    layers: Layers,
    of_y: np.ndarray,
    of_x: np.ndarray,
    by_run: np.ndarray,
) -> None:
    parameters, widths, log_floor = layers
    units = np.empty((widths.sum(), _TILE), np.float32)
    slopes = np.empty_like(units)
    for first in range(start * _RUN, min(stop * _RUN, x.shape[1]), _TILE):
        _through_layers(x, first, layers, units)
        place, end, found = len(units) - len(of_y), len(parameters), by_run[first // _RUN]
        _take(of_y, first, slopes, place)
        for layer in range(len(widths) - 1, 0, -1):
            inputs, outputs = widths[layer - 1], widths[layer]
            at, below = end - outputs * (inputs + 1), place - inputs
            for o in range(outputs):
                slope, bias = load(slopes, place + o, 0, _TILE), end - outputs + o
                store(found, bias, 0, load(found, bias, 0, 8) + folded(slope))
                for i in range(inputs):
                    weight, product = at + o * inputs + i, slope * load(units, below + i, 0, _TILE)
                    store(found, weight, 0, load(found, weight, 0, 8) + folded(product))
            for i in range(inputs):
                slope = filled(np.float32(0), _TILE)
                for o in range(outputs):
                    slope += (
                        load(slopes, place + o, 0, _TILE)
                        * parameters[np.uint64(at + o * inputs + i)]
                    )
                if layer > 1:
                    slope = unless_above(0, load(units, below + i, 0, _TILE), slope)
                store(slopes, below + i, 0, slope)
            place, end = below, at
        if log_floor:
            _take(x, first, units, place)
            for i in range(len(x)):
                slope = load(slopes, i, 0, _TILE) / (load(units, i, 0, _TILE) + log_floor)
                store(slopes, i, 0, slope)
        _put(slopes, place, of_x, first)


@_leaf
def _through_layers(x: np.ndarray, first: int, layers: Layers, units: np.ndarray) -> None:
    parameters, widths, log_floor = layers
    place = at = np.int64(0)
    _take(x, first, units, place)
    if log_floor:
        for unit in range(len(x)):
            for lane in range(_TILE):
                units[unit, lane] = _log(units[unit, lane] + log_floor)
    for layer in range(1, len(widths)):
        inputs, outputs = widths[layer - 1], widths[layer]
        for o in range(outputs):
            total = filled(parameters[at + outputs * inputs + o], _TILE)
            for i in range(inputs):
                total += (
                    load(units, place + i, 0, _TILE) * parameters[np.uint64(at + o * inputs + i)]
                )
            if layer < len(widths) - 1:
                total = unless_above(0, total, total)
            store(units, place + inputs + o, 0, total)
        place, at = place + inputs, at + outputs * (inputs + 1)


@partial(kernel, inline="always")
def _log(x: np.float32) -> np.float32:
    """For `x > 0`, to float32's precision. The library's own would be called once for each lane."""
    f, bits = np.float32, np.float32(x).view(np.int32)
    # Each step is cut back to 32 bits, or numba's 64 would halve the number of lanes.
    offset = np.int32(bits - np.int32(_ROOT_HALF_BITS))
    exponent = np.int32(offset >> np.int32(23))
    mantissa = np.int32(np.int32(offset & np.int32(0x7FFFFF)) + np.int32(_ROOT_HALF_BITS)).view(
        np.float32
    )
    s = (mantissa - f(1)) / (mantissa + f(1))
    q = s * s
    series = f(2) + q * (f(2 / 3) + q * (f(2 / 5) + q * (f(2 / 7) + q * f(2 / 9))))
    # The last term makes a NaN of anything else.
    return (
        f(np.int32(exponent)) * f(0.6931471805599453) + s * series + (x - x if x > 0 else f(np.nan))
    )


@_leaf
def _take(rows: np.ndarray, first: int, tile: np.ndarray, place: int | np.int64) -> None:
    """A short tile is filled up with zeros, which add nothing to a gradient."""
    count = min(rows.shape[1] - first, _TILE)
    for unit in range(len(rows)):
        if count == _TILE:
            store(tile, place + unit, 0, load(rows, unit, first, _TILE))
        else:
            for lane in range(_TILE):
                tile[place + unit, lane] = rows[unit, first + lane] if lane < count else 0


@_leaf
def _put(tile: np.ndarray, place: int, rows: np.ndarray, first: int) -> None:
    count = min(rows.shape[1] - first, _TILE)
    for unit in range(len(rows)):
        if count == _TILE:
            store(rows, unit, first, load(tile, place + unit, 0, _TILE))
        else:
            for lane in range(count):
                rows[unit, first + lane] = tile[place + unit, lane]
