import argparse
import os
import platform
from importlib import import_module

from benchmarks.data import REFERENCE_DATA

TRAINERS = ["sgd", "closed_form", "paths", "network_speed"]
OTHERS = ["network_accuracy", "intervals", "reading", "command_line", "pages", "hosting"]
NEED_DATA = set(OTHERS) - {"reading"}

parser = argparse.ArgumentParser(
    prog="python -m benchmarks", description="Run these on an otherwise idle machine."
)
parser.add_argument(
    "names", nargs="*", metavar="NAME", help=f"{', '.join(TRAINERS + OTHERS)} or all; default: the trainers"
)
names = parser.parse_args().names or TRAINERS
if unknown := set(names) - {*TRAINERS, *OTHERS, "all"}:
    parser.error(f"no benchmark is called {', '.join(unknown)}")

print(f"{platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}")
for name in TRAINERS + OTHERS if "all" in names else names:
    if name in NEED_DATA and not REFERENCE_DATA.is_dir():
        print(f"\nSkipped {name}: set SGDLAB_REFERENCE_DATA to the folder of public tables.")
    else:
        import_module(f"benchmarks.{name}").main()
