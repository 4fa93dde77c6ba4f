"""Edits to what OpenModelica generates, made before it is compiled.

They are written for OpenModelica 1.26. With another version, an edit whose text is not found is
left out, and the FMU behaves there as OpenModelica's own do.
"""

import re
from pathlib import Path

from cosim.modelica.target import Target

INTERFACE = "sources/fmi-export/fmu2_model_interface.c"
SOLVER = "sources/simulation/solver/cvode_solver.c"
DESCRIPTION = "modelDescription.xml"

# File, pattern, replacement.
EDITS = (
    # Each step begins by looking for events, which evaluates the whole model twice. A model with
    # nothing discrete in it has none.
    (
        INTERFACE,
        r"^  internalEventIteration\(c, &eventInfo\);(?=\s+/\* Integration loop)",
        r"""  MODEL_DATA *sizes = comp->fmuData->modelData;
  if (sizes->nZeroCrossings || sizes->nSamples || sizes->nBaseClocks || sizes->nStateSets
      || sizes->nDiscreteReal || sizes->nVariablesInteger || sizes->nVariablesBoolean
      || sizes->nVariablesString || sizes->nDelayExpressions || sizes->nSpatialDistributions)
  \g<0>""",
    ),
    # Only Euler's method uses the derivatives at the start of a step.
    (
        INTERFACE,
        r"^    status = internalGetDerivatives\(c, states_der, NUMBER_OF_STATES\);",
        r"    if (NUMBER_OF_EVENT_INDICATORS || comp->solverInfo->solverMethod == S_EULER)"
        r"\n  \g<0>",
    ),
    # Each step searches all variables three times, to extrapolate the inputs that have derivatives.
    (
        INTERFACE,
        r"(?s)^(  fmi2Real realInputDerivatives\[NUMBER_OF_REAL_INPUTS\];)"
        + 3 * r"(.*?; i <) NUMBER_OF_REALS;",
        r"""\1
  int searched = 0;
  for (int i = 0; i < NUMBER_OF_REAL_INPUTS; ++i)
    if (comp->input_real_derivative[i] != 0) searched = NUMBER_OF_REALS;"""
        r"\2 searched;\3 searched;\4 searched;",
    ),
    # With an old C library's headers, the check that a quotient is finite costs two calls.
    ("sources/util/division.h", r"!valid_number\(res\)", "res - res != 0"),
    # CVODE is set up before fmi2SetupExperiment, and would ignore the tolerance given there.
    (
        SOLVER,
        r"^  N_VSetArrayPointer\(states, cvodeData->y\);",
        r"""\g<0>
  if (!cvodeData->isInitialized && comp->toleranceDefined && comp->tolerance > 0)
  {
    N_Vector absolute = cvodeData->absoluteTolerance;
    N_VScale(comp->tolerance / data->simulationInfo->tolerance, absolute, absolute);
    data->simulationInfo->tolerance = comp->tolerance;
    CVodeSVtolerances(cvodeData->cvode_mem, comp->tolerance, absolute);
  }""",
    ),
    # An assertion that fails at one of CVODE's trial points would jump to a stale stack frame, and
    # crash the process. Catch it, and have CVODE try a shorter step.
    (
        SOLVER,
        r"(?s)^(int cvodeRightHandSideODEFunction\([^;]*?\{.*?)"
        r"(  MMC_TRY_INTERNAL\(simulationJumpBuffer\))(.*?)(  if \(!success\)\s+\{\s+retVal =) -1;",
        r"\1  jmp_buf *outer = threadData->mmc_jumper;\n"
        r"\2\n  threadData->mmc_jumper = threadData->simulationJumpBuffer;"
        r"\3  threadData->mmc_jumper = outer;\n\4 1;",
    ),
    # A communication step of minutes may well need more than 1000 steps of the solver.
    (SOLVER, r"(CVodeSetMaxNumSteps\(cvodeData->cvode_mem), 1000\)", r"\1, 1000000)"),
    # When an input jumps after a long rest, ten tries are too few to shorten the step enough.
    (SOLVER, r"(config->maxConvFailPerStep) = 10;", r"\1 = 100;"),
    # Every instance would print the solver's settings to stdout.
    ("sources/fmi-export/fmu_read_flags.c", r"(omc_useStream\[OMC_LOG_SOLVER\]) = 1", r"\1 = 0"),
    # Importers that convert by BaseUnit would take degC for K, and rpm for a plain number.
    (DESCRIPTION, r'(<Unit name="degC">\s*<BaseUnit K="1") />', r'\1 offset="273.15" />'),
    (
        DESCRIPTION,
        r'(<Unit name="rpm">)(?=\s*</Unit>)',
        r'\1<BaseUnit s="-1" rad="1" factor="0.10471975511965977" />',
    ),
)


def adjust(tree: Path, target: Target) -> None:
    """Make the edits in an FMU's folder, and set its tolerance if the target has one."""
    for name, pattern, replacement in EDITS:
        edit(tree / name, pattern, replacement)
    if target.tolerance is not None:
        settings = tree / "sources" / f"{target.identifier}_init_fmu.c"
        edit(settings, r"(?<=simulationInfo->tolerance = )[^;]+", repr(target.tolerance))
        edit(tree / DESCRIPTION, r'(?<= tolerance=")[^"]+', repr(target.tolerance))


def edit(file: Path, pattern: str, replacement: str) -> None:
    """Replace what matches in a file, whatever the encoding of the rest."""
    old = file.read_bytes()
    file.write_bytes(re.sub(pattern.encode(), replacement.encode(), old, flags=re.MULTILINE))
