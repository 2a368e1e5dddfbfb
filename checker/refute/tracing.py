"""The trace of the model search: DEBUG records on the logger `checker.refute`. docs/counterexamples.md explains them.

Callers pass values as arguments of `LOGGER.debug`, so nothing is formatted unless the level is enabled.
"""

import logging

LOGGER = logging.getLogger("checker.refute")
