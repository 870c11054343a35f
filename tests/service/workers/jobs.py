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
