"""The rewriter, listeners, patterns, the greedy driver and region utilities."""

from typing import TYPE_CHECKING

from pyir._rewriter._listener import Listener
from pyir._rewriter._rewriter import Rewriter
from pyir._storage._exports import export_later
from pyir.rewrite import guards
from pyir.rewrite._patterns import (
    RewritePattern,
    canonicalization,
    canonicalization_patterns,
    constant_materializer,
    folder,
    pattern,
)

if TYPE_CHECKING:
    from pyir.rewrite._captures import (
        are_values_defined_above,
        get_used_values_defined_above,
        make_region_isolated_from_above,
        replace_all_uses_in_region_with,
        visit_used_values_defined_above,
    )
    from pyir.rewrite._conversion import (
        ConversionError,
        ConversionRewriter,
        apply_full_conversion,
        apply_partial_conversion,
    )
    from pyir.rewrite._conversion_rules import (
        CannotConvert,
        ConversionPattern,
        ConversionTarget,
        Operands,
        TypeConverter,
        conversion,
    )
    from pyir.rewrite._driver import (
        GreedyResult,
        apply_op_patterns_greedily,
        apply_patterns_greedily,
        apply_patterns_once,
        fold_by_facts,
        walk_and_apply_patterns,
    )
    from pyir.rewrite._motion import MoveError, move_operation_dependencies, move_value_definitions
    from pyir.rewrite._signatures import convert_signatures

export_later(
    __name__,
    _captures="are_values_defined_above get_used_values_defined_above "
    "make_region_isolated_from_above replace_all_uses_in_region_with "
    "visit_used_values_defined_above",
    _conversion="ConversionError ConversionRewriter apply_full_conversion apply_partial_conversion",
    _conversion_rules="CannotConvert ConversionPattern ConversionTarget Operands TypeConverter "
    "conversion",
    _driver="GreedyResult apply_op_patterns_greedily apply_patterns_greedily "
    "apply_patterns_once fold_by_facts walk_and_apply_patterns",
    _motion="MoveError move_operation_dependencies move_value_definitions",
    _signatures="convert_signatures",
)

__all__ = [
    "CannotConvert",
    "ConversionError",
    "ConversionPattern",
    "ConversionRewriter",
    "ConversionTarget",
    "GreedyResult",
    "Listener",
    "MoveError",
    "Operands",
    "RewritePattern",
    "Rewriter",
    "TypeConverter",
    "apply_full_conversion",
    "apply_op_patterns_greedily",
    "apply_partial_conversion",
    "apply_patterns_greedily",
    "apply_patterns_once",
    "are_values_defined_above",
    "canonicalization",
    "canonicalization_patterns",
    "constant_materializer",
    "conversion",
    "convert_signatures",
    "fold_by_facts",
    "folder",
    "get_used_values_defined_above",
    "guards",
    "make_region_isolated_from_above",
    "move_operation_dependencies",
    "move_value_definitions",
    "pattern",
    "replace_all_uses_in_region_with",
    "visit_used_values_defined_above",
    "walk_and_apply_patterns",
]
