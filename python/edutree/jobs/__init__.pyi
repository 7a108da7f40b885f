from .checking import check as check
from .fitting import fit as fit
from .fitting import write_fit as write_fit
from .predicting import flag as flag
from .predicting import predict as predict
