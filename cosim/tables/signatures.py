"""Tells what a file is by its first bytes, whatever its name."""

import re

FORMATS = {
    rb"PAR1": "parquet",
    rb"MDF     |UnFinMF ": "mdf",
    rb"PK\x03\x04|\xd0\xcf\x11\xe0": "workbook",
    rb"MATLAB 5\.0 MAT|.{20}Aclass\0": "modelica",
}
"""The module in `formats` that reads each."""
OTHERS = {
    rb"MATLAB 7\.3 MAT": "a MATLAB 7.3 file",
    rb"\x89HDF": "an HDF5 file, as SDF and netCDF 4 files are too",
    rb"CDF[\x01\x02\x05]": "a netCDF file",
    rb"TDS[mh]": "a TDMS file of National Instruments",
    rb"LOGG.\0": "a BLF bus log",
    rb"\|CF,\d": "an imc FAMOS file",
    rb"ARROW1|FEA1": "an Arrow or Feather file",
    rb"SQLite format 3": "an SQLite database",
    rb"\x93NUMPY": "a NumPy array",
    rb"\x80[\x02-\x05]": "a Python pickle",
    rb"\x1f\x8b|BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!|.{257}ustar": "a packed file",
    rb"%PDF-": "a PDF document",
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a": "a picture",
    rb"\x7fELF|MZ.\0": "a program",
}
LONGEST = 262


def look_up(head: bytes, signatures: dict[bytes, str]) -> str | None:
    """What stands beside the pattern with which a file begins."""
    return next((said for one, said in signatures.items() if re.match(one, head, re.DOTALL)), None)
