"""Fills the nulls of an evenly spaced series from a quadratic spline through the rest."""

import json

import pandas

from protocol import read_request

if __name__ == "__main__":
    filled = pandas.Series(read_request()["y"], dtype=float).interpolate("quadratic")
    print(json.dumps({"library": f"pandas {pandas.__version__}", "y": filled.tolist()}))
