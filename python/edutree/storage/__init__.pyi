from . import atomic as atomic
from .model_file import RefitWarning as RefitWarning
from .model_file import load as load
from .model_file import save as save
