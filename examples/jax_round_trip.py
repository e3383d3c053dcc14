"""Take a function as JAX prints it, rewrite and optimise it, and give it back to JAX to run."""

import jax
import jax.numpy as jnp
import numpy as np
from jax.extend import backend

import pyir
from pyir.dialects import stablehlo
from pyir.passes import Optimize
from pyir.rewrite import pattern


def model(x, weights):
    def layer(x, w):
        return jax.nn.relu(x @ w.T.T) / jnp.sqrt(jnp.sum(x * x) + 1), None

    return jax.nn.softmax(jax.lax.scan(layer, x, weights)[0])


@pattern
def multiply_by_rsqrt(op: stablehlo.Divide):
    """x / broadcast(sqrt(y)) is x * broadcast(rsqrt(y)), which needs no division."""
    match op.rhs.defining_op:
        case stablehlo.BroadcastInDim(root, dimensions):
            if isinstance(sqrt := root.defining_op, stablehlo.Sqrt):
                inverse = stablehlo.Rsqrt(sqrt.input)
                spread = stablehlo.BroadcastInDim(inverse, dimensions, op.rhs.type)
                return stablehlo.Multiply(op.lhs, spread)


def run_text(text, *arguments):
    """Compile StableHLO for the first device, and run it."""
    client = backend.get_backend()
    program = client.compile_and_load(text, client.devices()[:1])
    return [np.asarray(result) for result in program.execute(list(map(jax.device_put, arguments)))]


def main():
    generator = np.random.default_rng(0)
    x, weights = (generator.normal(size=shape).astype("f4") for shape in [(2, 8), (3, 8, 8)])
    module = pyir.parse(jax.jit(model).lower(x, weights).as_text())
    before = len(list(module.walk()))
    Optimize(patterns=[multiply_by_rsqrt]).run(module)
    (result,) = run_text(str(module), x, weights)
    np.testing.assert_allclose(result, model(x, weights), rtol=1e-5)
    print(f"{before} ops became {len(list(module.walk()))}, and the numbers are the same")
    print(f"rsqrt is used: {any(module.walk(stablehlo.Rsqrt))}")


if __name__ == "__main__":
    main()
