from .checking import check as check
from .comparing import compare as compare
from .comparing import write_compare as write_compare
from .fitting import fit as fit
from .fitting import write_fit as write_fit
from .predicting import flag as flag
from .predicting import predict as predict
