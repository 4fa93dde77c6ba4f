import ctypes

from specimens import specimen

from cosim import fmi
from cosim.fmi import callbacks


def test_a_log_names_the_variables_that_it_refers_to(capfd):
    path = specimen("lag")
    fmi.instantiate(path, "rig", "co_simulation").close()
    reference = fmi.describe(path).variables["y"].reference
    log = ctypes.CFUNCTYPE(None)(callbacks.LOGGER.value)
    log.argtypes = [
        ctypes.c_void_p,
        ctypes.c_char_p,
        ctypes.c_int,
        ctypes.c_void_p,
        ctypes.c_char_p,
    ]
    log(None, b"rig", 1, None, b"#r%d# is high, ##1; #i999# and #r# are unknown" % reference)
    assert capfd.readouterr().err == "[rig] Warning: y is high, #1; #i999# and #r# are unknown\n"
