"""Measure how much speech-recognition errors damage a collection for search.

The public names are listed in `__init__.pyi`. Each loads on first use, so that importing the
package costs nothing.
"""

from lazy_loader import attach_stub

__getattr__, __dir__, _names = attach_stub(__name__, __file__)
__all__ = [name for name in _names if name != "GsdMetric"]  # `import *` must need no extra
