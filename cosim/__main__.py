"""`python -m cosim`."""

from cosim.cli.main import main

main(prog_name="cosim")
