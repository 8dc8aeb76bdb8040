"""Checks that each layer of host/ uses only symbols of the layers that it depends on.

    layers_test.py NM LAYERS_DIRECTORY

The include paths enforce this for private headers, but not for functions of the public ones.
"""

import subprocess
import sys
from pathlib import Path


def read_symbols(nm, object_paths, option):
    command = [nm, "--demangle", "--extern-only", "--format=just-symbols", option, *object_paths]
    return set(subprocess.check_output(command, text=True).splitlines())


def find_violations(nm, directory):
    dependencies, defined, undefined = {}, {}, {}
    for manifest in directory.glob("*.txt"):
        layers, object_paths = (line.split(";") for line in manifest.read_text().splitlines())
        dependencies[manifest.stem] = set(layers)
        defined[manifest.stem] = read_symbols(nm, object_paths, "--defined-only")
        undefined[manifest.stem] = read_symbols(nm, object_paths, "--undefined-only")
    if not any("bochner::" in symbol for symbol in undefined.get("api", ())):
        yield f"{directory} does not describe the objects of host/api"
    for layer, symbols in undefined.items():
        for symbol in sorted(symbols):
            owners = {owner for owner, definitions in defined.items() if symbol in definitions}
            if "bochner" in symbol and owners and not owners & dependencies[layer]:
                yield f"host/{layer} uses {symbol} from host/{min(owners)}"


if __name__ == "__main__":
    sys.exit("\n".join(find_violations(sys.argv[1], Path(sys.argv[2]))) or None)
