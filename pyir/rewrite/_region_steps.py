"""The region clean-ups that the greedy driver runs. `pyir.passes`, a higher layer, sets them."""

from collections.abc import Callable

erase_unreachable_blocks: Callable[..., bool]
simplify_regions: Callable[..., bool]
