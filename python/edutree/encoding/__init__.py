"""From users' frames and arrays to model input. Nothing here learns from the target."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
