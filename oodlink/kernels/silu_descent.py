"""Steps of AdamW on `lookalike`'s MLPs, for a weighted cross-entropy.

The members share nothing but their data, so each trains on a thread of its own, and the result
does not depend on the number of threads. BLAS should be held to one thread meanwhile.
"""

from typing import NamedTuple

import numpy as np

from oodlink.kernels.compiling import kernel, run_in_slices, vector_kernel
from oodlink.kernels.silu_mlps import logistic

# torch's defaults.
_BETAS, _EPSILON = (0.9, 0.999), 1e-8
# The activations of this many rows stay in the cache.
_TILE_ROWS = 128


class Lessons(NamedTuple):
    """
    Attributes:
        rows: `[pairs, features]`. An MLP reads `row[order] * scales + shifts` for each of `orders`,
            and its logit is the mean over those.
        labels, weights: For each row, 1 if it is a link, and how much its loss counts.
    """

    rows: np.ndarray
    orders: np.ndarray
    scales: np.ndarray
    shifts: np.ndarray
    labels: np.ndarray
    weights: np.ndarray


class Steps(NamedTuple):
    """
    Attributes:
        done: How many steps were taken before these.
        batches: `[steps, members, size]` rows of the lessons.
        jitter: `[steps, size, features]`, which is added to the inputs.
        rates: The learning rate of each step.
        decay: The weight decay of the two hidden layers.
    """

    done: int
    batches: np.ndarray
    jitter: np.ndarray
    rates: np.ndarray
    decay: float


def descend(state: np.ndarray, width: int, lessons: Lessons, steps: Steps) -> None:
    """Update `state`, which is `[members, 3, parameters]`: the values, and Adam's two moments.

    The parameters are the three layers' weights as `[inputs, outputs]`, and then their biases.
    """
    costs = np.full(len(state), steps.batches[:, 0].size * state.shape[2])
    run_in_slices(_descend, costs, state, width, lessons, steps)


@kernel
def _descend(
    start: int, stop: int, state: np.ndarray, width: int, lessons: Lessons, steps: Steps
) -> None:
    gradient = np.empty(state.shape[2], np.float32)
    decayed, size = (len(lessons.scales) + width) * width, steps.batches.shape[2]
    for member in range(start, stop):
        for step in range(len(steps.rates)):
            gradient[:] = 0
            for first in range(0, size, _TILE_ROWS):
                batch = steps.batches[step, member, first : first + _TILE_ROWS]
                inputs = _inputs(lessons, batch, steps.jitter[step, first : first + _TILE_ROWS])
                _add_gradient(state[member, 0], width, lessons, batch, inputs, gradient)
            rate, share = steps.rates[step], 1 / (len(state) * size)
            for place in range(decayed):
                state[member, 0, place] *= np.float32(1 - rate * steps.decay)
            _adam(state[member], gradient, np.float32(share), rate, steps.done + step + 1)


@kernel
def _inputs(lessons: Lessons, batch: np.ndarray, jitter: np.ndarray) -> np.ndarray:
    """All rows in the first order, then all in the next."""
    rows, orders, scales, shifts = lessons[:4]
    inputs = np.empty((len(orders) * len(batch), len(scales)), np.float32)
    for order in range(len(orders)):
        for place in range(len(batch)):
            row, out = rows[batch[place]], inputs[order * len(batch) + place]
            for k in range(len(scales)):
                out[k] = row[np.uint64(orders[order, k])] * scales[k] + shifts[k] + jitter[place, k]
    return inputs


@kernel
def _parts(flat: np.ndarray, inputs: int, width: int) -> tuple:
    a, b = inputs * width, (inputs + width) * width
    first, second = flat[:a].reshape(inputs, width), flat[a:b].reshape(width, width)
    return first, second, flat[b:-1].reshape(3, width)


@vector_kernel
def _add_gradient(
    values: np.ndarray,
    width: int,
    lessons: Lessons,
    batch: np.ndarray,
    inputs: np.ndarray,
    gradient: np.ndarray,
) -> None:
    # The vectors are the last layer's weights, and the two hidden layers' biases.
    first, second, vectors = _parts(values, inputs.shape[1], width)
    lower = inputs @ first
    lower_slopes = _activate(lower, vectors[1])
    upper = lower @ second
    upper_slopes = _activate(upper, vectors[2])

    size, orders, last = len(batch), len(lessons.orders), vectors[0]
    logits = np.zeros(size, np.float32)
    for row in range(len(upper)):
        output = values[-1]
        for unit in range(width):
            output += upper[row, unit] * last[unit]
        logits[row % size] += output / np.float32(orders)

    of_first, of_second, of_vectors = _parts(gradient, inputs.shape[1], width)
    for row in range(len(upper)):
        pair = batch[row % size]
        error = logistic(logits[row % size]) - lessons.labels[pair]
        error *= lessons.weights[pair] / np.float32(orders)
        gradient[-1] += error
        for unit in range(width):
            of_vectors[0, unit] += error * upper[row, unit]
        for unit in range(width):
            upper_slopes[row, unit] *= error * last[unit]
    errors = upper_slopes @ second.T
    for row in range(len(lower)):
        for unit in range(width):
            lower_slopes[row, unit] *= errors[row, unit]
    _add_layer(lower, upper_slopes, of_second, of_vectors[2])
    _add_layer(inputs, lower_slopes, of_first, of_vectors[1])


@vector_kernel
def _activate(sums: np.ndarray, bias: np.ndarray) -> np.ndarray:
    """Add the bias and apply SiLU in place. Returns its slopes."""
    for row in range(len(sums)):
        for unit in range(len(bias)):
            sums[row, unit] += bias[unit]
    slopes = np.empty_like(sums)
    flat, flat_slopes = sums.reshape(-1), slopes.reshape(-1)
    for place in range(len(flat)):
        gate = logistic(flat[place])
        flat[place] *= gate
        flat_slopes[place] = gate + flat[place] * (np.float32(1) - gate)
    return slopes


@vector_kernel
def _add_layer(
    inputs: np.ndarray, errors: np.ndarray, of_weights: np.ndarray, of_bias: np.ndarray
) -> None:
    product, total = (inputs.T @ errors).reshape(-1), of_weights.reshape(-1)
    for place in range(len(total)):
        total[place] += product[place]
    for row in range(len(errors)):
        for unit in range(len(of_bias)):
            of_bias[unit] += errors[row, unit]


@vector_kernel
def _adam(
    state: np.ndarray, gradient: np.ndarray, share: np.float32, rate: float, step: int
) -> None:
    f, values, means, squares = np.float32, state[0], state[1], state[2]
    size, spread = f(rate / (1 - _BETAS[0] ** step)), f((1 - _BETAS[1] ** step) ** -0.5)
    for place in range(len(values)):
        slope = gradient[place] * share
        means[place] += f(1 - _BETAS[0]) * (slope - means[place])
        squares[place] += f(1 - _BETAS[1]) * (slope * slope - squares[place])
        values[place] -= size * means[place] / (np.sqrt(squares[place]) * spread + f(_EPSILON))
