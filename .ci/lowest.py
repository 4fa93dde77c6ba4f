"""Print the lowest versions that pyproject.toml allows, as constraints for pip.

torch is left out: the tests pin it, and its other releases come with gigabytes of CUDA.
"""

import re
import tomllib
from pathlib import Path

project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text("utf-8"))[
    "project"
]
extras = project["optional-dependencies"]
for requirement in (*project["dependencies"], *extras["cluster"], *extras["gym"], *extras["mdf"]):
    name, lowest = re.split("[>~]=|,", requirement)[:2]
    print(f"{name}=={lowest}")
