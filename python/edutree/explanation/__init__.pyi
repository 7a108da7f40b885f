from .background import synthetic_background as synthetic_background
from .result import Explanation as Explanation
from .sampling import explain_by_sampling as explain_by_sampling
from .shapley import shapley_values as shapley_values
