"""Tell pyir which StableHLO ops are pure, so that it can clean up what JAX emits.

pyir-opt --load examples/stablehlo.py --cse --region-dce model.mlir
"""

from pyir.ir import Commutative, ConstantLike, Pure, RecursiveEffects, Terminator, declare_ops


def stablehlo(names: str) -> list[str]:
    return [f"stablehlo.{name}" for name in names.split()]


declare_ops("stablehlo.constant", [ConstantLike])
declare_ops("stablehlo.return", [Pure, Terminator])
declare_ops(stablehlo("add multiply and or xor maximum minimum"), [Pure, Commutative])
declare_ops(stablehlo("case if while reduce reduce_window scatter sort"), [RecursiveEffects])
declare_ops("chlo.square chlo.erf", [Pure])
declare_ops(
    stablehlo("""
        abs negate sign not subtract divide remainder power clamp compare select is_finite
        sqrt rsqrt exponential log logistic sine cosine tanh floor ceil
        shift_left shift_right_logical shift_right_arithmetic convert bitcast_convert
        iota broadcast_in_dim reshape transpose reverse concatenate pad slice gather
        dynamic_slice dynamic_update_slice dot_general convolution
    """),
    [Pure],
)
