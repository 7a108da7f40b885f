from .options import Kind as Kind
from .reading import read_table as read_table
from .writing import check_suffix as check_suffix
from .writing import write_table as write_table
