from pyir._region_passes._scopes import Survey
from pyir._storage._handles import BlockArgument, Operation

def find_dead_code(survey: Survey) -> list[Operation | BlockArgument]: ...
