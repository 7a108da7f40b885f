"""Predict, group and explain student outcomes.

Names load on first use, so `import edutree` costs next to nothing. `__init__.pyi` lists them.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
