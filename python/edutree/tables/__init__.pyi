from .options import Kind as Kind
from .reading import read_table as read_table
from .writing.table import check_suffix as check_suffix
from .writing.table import write_table as write_table
