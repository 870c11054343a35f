"""Jobs for the pool's tests. Workers import this module."""

import os
import sys
import time

from leafid.core.errors import NoLeafError


def act(what):
    if what == "die":
        os._exit(1)
    if what == "hang":
        time.sleep(60)
    if what == "refuse":
        raise NoLeafError("No leaf.")
    print("chatter on standard output")
    return what


def modules():
    return set(sys.modules)


def compiled():
    """Each of the project's numba functions, with the types that it is ready for."""
    from numba.core.dispatcher import Dispatcher

    own = [module for name, module in sys.modules.items() if name.startswith("leafid.")]
    functions = [each for module in own for each in vars(module).values() if isinstance(each, Dispatcher)]
    return {(each.__name__, str(types)) for each in functions for types in each.signatures}
