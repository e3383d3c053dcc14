"""Functions of NumPy arrays, for `minipy.jit`: `cd examples && python -m minipy.kernels`."""

import math
from typing import Any


def norm(x: Any) -> float:
    total = 0.0
    for i in range(len(x)):
        total += x[i] ** 2
    return math.sqrt(total)


def multiply(a: Any, b: Any, out: Any) -> None:
    for i in range(a.shape[0]):
        for k in range(a.shape[1]):
            for j in range(b.shape[1]):
                out[i, j] += a[i, k] * b[k, j]


def escape_time(real: float, imaginary: float, limit: int) -> int:
    x, y = 0.0, 0.0
    for step in range(limit):
        if x * x + y * y > 4:
            return step
        x, y = x * x - y * y + real, 2 * x * y + imaginary
    return limit


def mandelbrot(image: Any, limit: int) -> None:
    for row in range(image.shape[0]):
        for column in range(image.shape[1]):
            real, imaginary = 3 * column / image.shape[1] - 2, 2 * row / image.shape[0] - 1
            image[row, column] = escape_time(real, imaginary, limit)


def insertion_sort(x: Any) -> None:
    for i in range(1, len(x)):
        for j in range(i, 0, -1):
            if x[j - 1] <= x[j]:
                break
            x[j - 1], x[j] = x[j], x[j - 1]


if __name__ == "__main__":
    import numpy

    from minipy import jit

    picture = numpy.zeros((20, 60), numpy.int64)
    jit(mandelbrot)(picture, 50)
    print("\n".join("".join(" .+#"[min(n // 5, 2) + (n == 50)] for n in row) for row in picture))
