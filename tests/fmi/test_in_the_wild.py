"""What FMUs from other exporters do, and where other tools fail on them: whole runs."""

import math
import shutil
import subprocess
import sys

import pytest
from specimens import CRASH, FOREIGN, Fault, compile_library, specimen
from watching import watch_only_after

import cosim
from cosim import InputError

AMESIM = "Simcenter Amesim 2404"
ON_LINUX = pytest.mark.skipif(sys.platform != "linux", reason="uses the GNU linker's options")


def scenario(fmu, plant=None, **keys):
    return {"plant": {"fmu": str(fmu), **(plant or {})}, "duration": 4, **keys}


def run(fmu, plant=None, **keys):
    return cosim.run(scenario(fmu, plant, **keys))["open_loop"]


def values(finished, signal="y"):
    assert finished.error is None
    return list(finished.frame[signal])


@pytest.mark.parametrize("version", [1, 2, 3])
@pytest.mark.parametrize("kind", ["co_simulation", "model_exchange"])
def test_rows_carry_their_own_time_and_an_event_splits_a_step(version, kind):
    fmu = specimen("lag", version, kind, flags=["-DPEDANTIC"])
    finished = run(fmu, inputs={"u": {0: 0, 2.5: 1}})
    assert values(finished) == pytest.approx(
        [0, 0, 0, 1 - math.exp(-0.5), 1 - math.exp(-1.5)], abs=1e-5
    )
    assert finished.log == ""


def test_instances_share_no_globals():
    fmu = str(specimen("global_state"))
    plants = {f"p{n}": {"use": fmu, "rename": {"u": f"u{n}", "y": f"y{n}"}} for n in range(12)}
    inputs = {f"u{n}": n for n in range(12)}
    finished = cosim.run({"plant": plants, "inputs": inputs, "duration": 4})["open_loop"]
    assert [values(finished, f"y{n}")[-1] for n in range(12)] == [4 * n for n in range(12)]


@pytest.mark.parametrize("flags", [[], pytest.param(["-Wl,-z,nodelete"], marks=ON_LINUX)])
def test_runs_share_no_globals_even_if_the_library_cannot_be_unloaded(flags):
    fmu = specimen("global_state", flags=flags)
    swept = scenario(fmu, inputs={"u": 0}, sweep={"inputs.u": list(range(1, 13))})
    runs = cosim.run(swept, jobs=1, traces=True).runs
    assert [values(finished)[-1] for finished in runs] == [4 * n for n in range(1, 13)]


def test_an_fmu_that_wears_out_lasts_for_many_runs(drive):
    fmu = specimen("wearing", tool="OpenModelica Compiler", flags=["-pthread"])
    assert {drive(fmu, ["y"], steps=1)["y"][-1] for _ in range(1100)} == {1}


def test_workers_are_replaced_before_an_unknown_fmu_wears_out():
    fmu = specimen("wearing", flags=["-pthread"])
    swept = scenario(fmu, duration=1, inputs={"u": 0}, sweep={"inputs.u": list(range(1100))})
    assert not cosim.run(swept, jobs=1).failed


@pytest.mark.parametrize("version", [1, 2, 3])
@pytest.mark.parametrize(("period", "count"), [("0.1 s", 3), ("1/30 s", 111)])
def test_no_step_passes_the_stop_time_by_rounding(version, period, count):
    duration = {3: "0.3 s", 111: "3.7 s"}[count]
    fmu = specimen("integrator", version)
    assert (
        len(values(run(fmu, inputs={"u": 1}, sample_period=period, duration=duration))) == count + 1
    )


def test_a_declared_step_is_checked_before_the_run():
    capabilities = {
        "canHandleVariableCommunicationStepSize": "false",
        "fixedInternalStepSize": "0.5",
    }
    fmu = specimen("fixed_step", 3, capabilities=capabilities)
    assert values(run(fmu, inputs={"u": 1})) == [0, 1, 2, 3, 4]
    with pytest.raises(InputError, match=r"0\.5 s"):
        run(fmu, inputs={"u": {0: 0, 1.2: 1}})


def test_the_plant_file_states_a_step_that_the_fmu_hides():
    fmu, stated = specimen("fixed_step"), {"step": 0.5, "fixed_step": True}
    assert "the step must be 0.5 s, not 1 s" in run(fmu, inputs={"u": 1}).error
    assert values(run(fmu, stated, inputs={"u": 1})) == [0, 1, 2, 3, 4]
    with pytest.raises(InputError, match=r"0\.5 s"):
        run(fmu, stated, inputs={"u": {0: 0, 1.2: 1}}, parameters={"lenient": 1})


def test_a_parameter_is_never_ignored_in_silence():
    assert (
        "ignored the parameter gain"
        in run(specimen("forgetful"), inputs={"u": 0}, parameters={"gain": 2}).error
    )
    with pytest.raises(InputError, match="'der_y' cannot be set"):
        run(specimen("lag"), inputs={"u": 0}, parameters={"der_y": 2})


@pytest.mark.parametrize("version", [1, 2, 3])
def test_a_start_that_depends_on_another_plant(version):
    plants = {
        "late": {"use": str(specimen("lag", version)), "rename": {"u": "x"}},
        "early": {"use": str(specimen("gain", version)), "rename": {"y": "x"}},
    }
    parameters = {"late.start_steady": 1, "early.gain": 3}
    result = cosim.run(
        {"plant": plants, "inputs": {"u": 2}, "parameters": parameters, "duration": 2}
    )
    assert values(result["open_loop"]) == [6, 6, 6]


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (Fault.DISCARD, "returned Discard"),
        (Fault.ERROR, "returned Error"),
        (Fault.FATAL, "returned Fatal"),
        (Fault.SEGFAULT, CRASH),
        (Fault.EXIT, "exit"),
    ],
)
def test_a_failure_gives_plant_time_inputs_and_log(fault, cause):
    failed = run(
        specimen("faulty"), inputs={"u": 1.25}, parameters={"fault": int(fault)}, duration=9
    )
    last_try = 5 if fault == Fault.DISCARD else 6
    for part in (cause, "faulty", "5 s", "1.25", f"{fault:d} of the specimen at t={last_try}.0"):
        assert part in failed.error
    assert "illegal call" not in failed.log
    assert list(failed.frame["y"]) == [1.25 * time for time in range(6)]


def test_a_hang_and_a_nan_fail_the_run(monkeypatch):
    watch_only_after("fault 2 of the specimen", monkeypatch)
    keys = {"inputs": {"u": 1}, "duration": 9}
    hung = run(specimen("faulty"), parameters={"fault": int(Fault.HANG)}, timeout=1, **keys)
    assert "fault 2 of the specimen" in hung.error
    assert (
        "nan" in run(specimen("faulty"), parameters={"fault": int(Fault.NAN)}, **keys).error.lower()
    )


@pytest.mark.parametrize("version", [2, 3])
def test_a_request_to_stop_at_the_very_end_is_no_failure(version):
    fmu = specimen("faulty", version)
    assert (
        values(run(fmu, inputs={"u": 1}, parameters={"fault": int(Fault.STOP)}, duration=6))[-1]
        == 6
    )


def test_prints_go_to_the_log_and_files_stay_out_of_the_users_folder(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    keys = {"inputs": {"u": 1}, "duration": 6}
    log = run(specimen("faulty"), parameters={"fault": int(Fault.PRINT)}, **keys).log
    assert "chatter on stdout" in log
    assert "chatter on stderr" in log
    assert run(specimen("faulty"), parameters={"fault": int(Fault.FILE)}, **keys).error is None
    assert not list(tmp_path.iterdir())
    assert tuple(capfd.readouterr()) == ("", "")


def test_a_licence_and_a_file_come_from_the_plant_file(tmp_path):
    fmu = specimen("needy", flags=["-DNEEDS_LICENCE"])
    refused = run(fmu).error
    assert "no licence: set SPECIMEN_LICENCE" in refused
    assert "environment" in refused
    (tmp_path / "number.txt").write_text("8")
    supplied = {"environment": {"SPECIMEN_LICENCE": "7"}, "files": [str(tmp_path / "number.txt")]}
    finished = run(fmu, supplied)
    assert values(finished, "from_environment")[0] == 7
    assert values(finished, "from_working_folder")[0] == 8


@ON_LINUX
def test_a_library_is_named_and_then_found_on_its_path_or_in_the_fmu():
    code = {"supplier.c": "double supplier_number(void) { return 9; }"}
    library = compile_library(code, ["-Wl,-soname,libsupplier.so"], "libsupplier")
    flags = ["-DNEEDS_LIBRARY", str(library)]
    fmu = specimen("needy", 3, flags=flags)
    assert "needs the library libsupplier.so" in run(fmu).error
    assert values(run(fmu, {"library_path": [str(library.parent)]}), "from_library")[0] == 9
    on_path = scenario(fmu, {"library_path": [str(library.parent)]})
    assert values(cosim.run(on_path, in_process=True)["open_loop"], "from_library")[0] == 9
    beside = {f"binaries/{cosim.fmi.platforms.PLATFORM}/libsupplier.so": library.read_bytes()}
    assert values(run(specimen("needy", 3, flags=flags, files=beside)), "from_library")[0] == 9


def test_foreign_binaries_alone_are_refused_with_what_the_fmu_holds():
    with pytest.raises(
        InputError, match=rf"no binary for this .*holds binaries for {FOREIGN} and no sources"
    ):
        run(specimen("lag", binary=FOREIGN), inputs={"u": 1})


def test_invalid_xml_a_missing_function_and_a_claim_to_need_a_tool_do_no_harm():
    fmu = specimen(
        "integrator",
        flags=["-DOMIT_UNUSED"],
        capabilities={"needsExecutionTool": "true", "madeUp": "yes"},
        edit=lambda xml: xml.split("<ModelStructure>")[0] + "<Extra/></fmiModelDescription>",
    )
    assert values(run(fmu, inputs={"u": 1})) == [0, 1, 2, 3, 4]


@pytest.mark.parametrize(
    ("spelling", "given", "expected"),
    [
        ("null", "50 %", 0.5),
        ("-", "50 %", 0.5),
        ("m/s/s", "100 cm/s2", 1),
        ("kg/m^3", "1 g/L", 1),
        ("rev/min", "2 rps", 120),
        ("U/min", "3000 rpm", 3000),
        ("degreeC", "300 K", 26.85),
    ],
)
def test_spellings_of_units(spelling, given, expected):
    fmu = specimen("gain", units={"u": spelling})
    assert values(run(fmu, inputs={"u": given}))[-1] == pytest.approx(expected)


def test_kelvin_into_celsius_is_converted_and_into_pascal_refused():
    def coupled(unit):
        source = {"use": str(specimen("gain", units={"y": "K"})), "rename": {"y": "x"}}
        sink = {"use": str(specimen("gain", units={"u": unit})), "rename": {"u": "x"}}
        return cosim.run({"plant": {"a": source, "b": sink}, "inputs": {"u": 300}, "duration": 2})

    assert values(coupled("degC")["open_loop"]) == pytest.approx([26.85] * 3)
    with pytest.raises(InputError, match="Pa"):
        coupled("Pa")


def test_an_interface_asks_for_a_missing_unit():
    mapping = {"interface": "heat_pump", "inputs": {"compressor_speed": "u"}}
    with pytest.raises(InputError, match="unit"):
        run(specimen("gain"), mapping, inputs={"compressor_speed": "3000 rpm"})


def test_amesims_bar_needs_a_word_on_gauge():
    def pressure(unit, **gauge):
        outputs = {"discharge_pressure": {"variable": "y", **gauge}}
        mapping = {"interface": "heat_pump", "parameters": {"u": 90}, "outputs": outputs}
        fmu = specimen("gain", tool=AMESIM, units={"y": unit})
        return values(run(fmu, mapping), "discharge_pressure")[-1]

    with pytest.raises(InputError, match="gauge: true"):
        pressure("bar")
    assert pressure("bar", gauge=True) == pytest.approx(9.101325)
    assert pressure("barA") == pytest.approx(9)


@pytest.mark.parametrize(
    "name", ["p1@hydraulic_4", "expseu_.Force", "outputs[1]", "der(T)", "'a, b'"]
)
def test_names_are_opaque_text(name):
    fmu = specimen("gain", names={"y": name})
    assert values(run(fmu, inputs={"u": 2}), name)[-1] == 2
    assert (
        values(run(fmu, {"inputs": {"u": "u"}, "outputs": {"y": name}}, inputs={"u": 2}))[-1] == 2
    )


def test_types_whose_references_coincide_and_strings():
    inputs = {
        "real_in": 1.5,
        "integer_in": {0: 1, 2: -3},
        "boolean_in": 1,
        "flag_in": 0,
        "gear_in": 2,
    }
    finished = run(specimen("types"), inputs=inputs, parameters={"label": "R744"})
    names = ["real_out", "integer_out", "boolean_out", "flag_out", "gear_out", "label_length"]
    assert [values(finished, name)[-1] for name in names] == [1.5, -3, 1, 0, 2, 4]


def test_a_matrix_of_another_shape_is_refused():
    with pytest.raises(cosim.InputError, match="'matrix' is 2 by 3; give the lists that shape"):
        run(specimen("arrays", 3), parameters={"matrix": [[1, 2], [3, 4], [5, 6]]})


def test_arrays():
    parameters = {"matrix": [[1, 2, 3], [4, 5, 6]], "u[2]": 10}
    finished = run(specimen("arrays", 3), inputs={"u[1]": 1, "u[3]": 100}, parameters=parameters)
    assert (values(finished, "y[1]")[-1], values(finished, "y[2]")[-1]) == (321, 654)


@pytest.mark.parametrize("version", [1, 2, 3])
def test_resources_are_found_from_folders_with_spaces_and_accents(
    drive, tmp_path, monkeypatch, version
):
    folder = tmp_path / "José's Prüfstand"
    folder.mkdir()
    monkeypatch.setenv("COSIM_CACHE", str(folder))
    fmu = shutil.copy(
        specimen("needy", version, files={"resources/number.txt": "6"}), folder / "é.fmu"
    )
    assert drive(fmu, ["from_resource"])["from_resource"][0] == 6


def test_a_crash_gives_exit_status_3(tmp_path):
    shutil.copy(specimen("faulty"), tmp_path)
    text = "{plant: faulty.fmu, duration: 9, inputs: {u: 1}, parameters: {fault: 1}}"
    (tmp_path / "crash.yaml").write_text(text)
    command = [sys.executable, "-m", "cosim", "run", "crash.yaml"]
    assert subprocess.run(command, cwd=tmp_path, capture_output=True).returncode == 3
