from . import jobs as jobs
from . import primitives as primitives
from . import reference as reference
from ._core import __version__ as __version__
from .errors import InputError as InputError
from .evaluation.metrics import hit_rate as hit_rate
from .storage import load as load
from .storage import save as save
