"""Edits to what OpenModelica generates, made before it is compiled.

They are written for one version of OpenModelica. A build has all of them or, if it is a stock
build, none: an edit that does not fit fails it.
"""

import re
from dataclasses import dataclass
from pathlib import Path

from cosim.errors import InputError
from cosim.fmi.export.modelica.target import Target

VERSION = "1.26"
INTERFACE = "sources/fmi-export/fmu2_model_interface.c"
SOLVER = "sources/simulation/solver/cvode_solver.c"
DESCRIPTION = "modelDescription.xml"


@dataclass(frozen=True)
class Edit:
    """One replacement in one file of the FMU."""

    effect: str
    file: str
    pattern: str
    replacement: str
    places: int = 1
    only_with: bytes = b""
    """A model whose file lacks this text does not need the edit."""
    shown_in: str = ""
    """The pattern of that file's name, if it is another than the one to edit."""

    def __str__(self) -> str:
        return f"{self.file}: {self.effect}"

    def is_needed(self, tree: Path) -> bool:
        """Whether the FMU in this folder needs it."""
        files = tree.glob(self.shown_in or self.file)
        return not self.only_with or any(self.only_with in file.read_bytes() for file in files)

    def make(self, tree: Path) -> bool:
        """Make it, and say whether it fitted."""
        file = tree / self.file
        return file.is_file() and edit(file, self.pattern, self.replacement) == self.places


EDITS = (
    # Each step begins by looking for events, which evaluates the whole model twice. A model with
    # nothing discrete in it has none.
    Edit(
        "Looks for events before a step only if the model has something discrete in it",
        INTERFACE,
        r"^  internalEventIteration\(c, &eventInfo\);(?=\s+/\* Integration loop)",
        r"""  MODEL_DATA *sizes = comp->fmuData->modelData;
  if (sizes->nZeroCrossings || sizes->nSamples || sizes->nBaseClocks || sizes->nStateSets
      || sizes->nDiscreteReal || sizes->nVariablesInteger || sizes->nVariablesBoolean
      || sizes->nVariablesString || sizes->nDelayExpressions || sizes->nSpatialDistributions)
  \g<0>""",
    ),
    # Only Euler's method uses the derivatives at the start of a step.
    Edit(
        "Takes the derivatives at the start of a step only where they are used",
        INTERFACE,
        r"^    status = internalGetDerivatives\(c, states_der, NUMBER_OF_STATES\);",
        r"    if (NUMBER_OF_EVENT_INDICATORS || comp->solverInfo->solverMethod == S_EULER)"
        r"\n  \g<0>",
    ),
    # Each step searches all variables three times, to extrapolate the inputs that have derivatives.
    Edit(
        "Searches for inputs to extrapolate only if one has a derivative",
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
    Edit(
        "Checks that a quotient is finite without a call",
        "sources/util/division.h",
        r"!valid_number\(res\)",
        "res - res != 0",
    ),
    # CVODE is set up before fmi2SetupExperiment, and would ignore the tolerance given there.
    Edit(
        "Uses the tolerance of fmi2SetupExperiment",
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
    Edit(
        "Tries a shorter step when an assertion fails at a trial point of CVODE",
        SOLVER,
        r"(?s)^(int cvodeRightHandSideODEFunction\([^;]*?\{.*?)"
        r"(  MMC_TRY_INTERNAL\(simulationJumpBuffer\))(.*?)(  if \(!success\)\s+\{\s+retVal =) -1;",
        r"\1  jmp_buf *outer = threadData->mmc_jumper;\n"
        r"\2\n  threadData->mmc_jumper = threadData->simulationJumpBuffer;"
        r"\3  threadData->mmc_jumper = outer;\n\4 1;",
    ),
    # The same in Model Exchange, where the importer's solver tries the points, and at events.
    Edit(
        "Returns Error, and does not crash, when an assertion fails in Model Exchange",
        INTERFACE,
        r"(?s)^(fmi2Status internal(?:EventUpdate|GetDerivatives|GetEventIndicators)\(.*?)"
        r"(  MMC_TRY_INTERNAL\(simulationJumpBuffer\))"
        r"(.*?  MMC_CATCH_INTERNAL\(simulationJumpBuffer\))",
        r"\1  jmp_buf *outer = threadData->mmc_jumper;\n"
        r"\2\n  threadData->mmc_jumper = threadData->simulationJumpBuffer;"
        r"\3\n  threadData->mmc_jumper = outer;",
        places=3,
    ),
    # terminate() would jump to a stale stack frame too. It is told no instance, so it leaves a
    # mark, which the call that evaluated the model takes over before it returns.
    Edit(
        "Asks to stop after terminate(), and does not crash",
        INTERFACE,
        r"(?s)^(fmi2Status internalEventUpdate\(.*?)(    done=1;)"
        r"(.*?^  omc_assert = omc_assert_fmi;)"
        r"(.*?^fmi2Status internal_CompletedIntegratorStep\(.*?)(    done=1;)"
        r"(.*?^fmi2Status fmi2DoStep\(.*?  while \(status == fmi2OK)(.*?^  return) status;",
        r"""static int terminateCalled;
static void noteTerminate(FILE_INFO info, const char *msg, ...)
{
  va_list args;
  va_start(args, msg);
  vfprintf(stderr, msg, args);
  va_end(args);
  fputc(10, stderr);
  terminateCalled = 1;
}

static fmi2Boolean hasTerminated(ModelInstance *comp)
{
  if (terminateCalled) comp->eventInfo.terminateSimulation = fmi2True;
  terminateCalled = 0;
  return comp->eventInfo.terminateSimulation;
}

\1    eventInfo->terminateSimulation = hasTerminated(comp);
\2\3
  omc_terminate = noteTerminate;\4    *terminateSimulation = hasTerminated(comp);
\5\6 && !hasTerminated(comp)\7 hasTerminated(comp) ? fmi2Discard : status;""",
    ),
    Edit(
        "Tells whether and when it has stopped",
        INTERFACE,
        r"(?s)^(fmi2Status fmi2GetRealStatus\(.*?\{)(.*?^fmi2Status fmi2GetBooleanStatus\(.*?\{)",
        r"""\1
  *value = ((ModelInstance *)c)->fmuData->localData[0]->timeValue;
  if (s == fmi2LastSuccessfulTime) return fmi2OK;\2
  *value = hasTerminated((ModelInstance *)c);
  if (s == fmi2Terminated) return fmi2OK;""",
    ),
    # Each instance would take a new key for its thread's data, of which a process has some 1,000.
    Edit(
        "Takes one thread key for all instances, and gives it back when it is unloaded",
        INTERFACE,
        r"(?s)^(fmi2Component fmi2Instantiate\(.*?)^  mmc_init_nogc\(\);",
        r"""static int hasThreadKey;
#if defined(OM_HAVE_PTHREADS) && defined(__GNUC__)
__attribute__((destructor)) static void returnThreadKey(void)
{
  if (hasThreadKey) pthread_key_delete(mmc_thread_data_key);
}
#endif

\1  if (!hasThreadKey) mmc_init_nogc();
  hasThreadKey = 1;""",
    ),
    # A ring that has wrapped around would lose its newest entries when it grows, at 1,024.
    Edit(
        "Keeps the past of a delay when it has more than 1,024 points",
        "sources/util/ringbuffer.c",
        r"^  rb->buffer = realloc\(rb->buffer, rb->bufferSize\*rb->itemSize\);",
        r"""\g<0>
  /* Changed by cosim: the entries that had wrapped around now follow the others. */
  if (rb->buffer)
    memcpy((char *)rb->buffer + rb->bufferSize / 2 * rb->itemSize, rb->buffer,
           rb->firstElement * rb->itemSize);""",
        only_with=b"storeDelayedExpression(",
        shown_in="sources/*dly.c",
    ),
    # A communication step of minutes may well need more than 1000 steps of the solver.
    Edit(
        "Allows 1,000,000 steps of CVODE in a communication step, not 1000",
        SOLVER,
        r"(CVodeSetMaxNumSteps\(cvodeData->cvode_mem), 1000\)",
        r"\1, 1000000)",
    ),
    # When an input jumps after a long rest, ten tries are too few to shorten the step enough.
    Edit(
        "Allows 100 failures to converge in a step, not 10",
        SOLVER,
        r"(config->maxConvFailPerStep) = 10;",
        r"\1 = 100;",
    ),
    # Every instance would print the solver's settings to stdout.
    Edit(
        "Does not print the solver's settings",
        "sources/fmi-export/fmu_read_flags.c",
        r"(omc_useStream\[OMC_LOG_SOLVER\]) = 1",
        r"\1 = 0",
    ),
    # CVODE holds the inputs whatever their derivatives, and the outputs' derivatives are NaN.
    Edit(
        "Does not claim to interpolate inputs, or to give the derivatives of outputs",
        DESCRIPTION,
        r'canInterpolateInputs="true"(\s*)maxOutputDerivativeOrder="1"',
        r'canInterpolateInputs="false"\1maxOutputDerivativeOrder="0"',
    ),
    # Importers that convert by BaseUnit would take degC for K, and rpm for a plain number.
    Edit(
        "Gives degC its offset",
        DESCRIPTION,
        r'(<Unit name="degC">\s*<BaseUnit K="1") />',
        r'\1 offset="273.15" />',
        only_with=b'<Unit name="degC"',
    ),
    Edit(
        "Gives rpm its base unit",
        DESCRIPTION,
        r'(<Unit name="rpm">)(?=\s*</Unit>)',
        r'\1<BaseUnit s="-1" rad="1" factor="0.10471975511965977" />',
        only_with=b'<Unit name="rpm"',
    ),
)


def adjust(tree: Path, target: Target) -> list[Edit]:
    """Make the edits in an FMU's folder, and set its tolerance. Returns the edits that it has."""
    edits = [] if target.stock else [one for one in EDITS if one.is_needed(tree)]
    if misfits := [one for one in (*edits, *_tolerance(target)) if not one.make(tree)]:
        raise InputError(
            *(f"{target.fmu}: this edit does not fit: {one}" for one in misfits),
            f"{target.fmu}: cosim's edits are written for OpenModelica {VERSION}; install "
            f"omcompiler={VERSION}, or build without them: cosim build --stock",
        )
    return edits


def _tolerance(target: Target) -> list[Edit]:
    if target.tolerance is None:
        return []
    places = {
        f"sources/{target.identifier}_init_fmu.c": r"(?<=simulationInfo->tolerance = )[^;]+",
        DESCRIPTION: r'(?<= tolerance=")[^"]+',
    }
    return [Edit("Sets the tolerance", *place, repr(target.tolerance)) for place in places.items()]


def edit(file: Path, pattern: str, replacement: str) -> int:
    """Replace what matches in a file, whatever the encoding of the rest, and count the places."""
    old = file.read_bytes()
    new, places = re.subn(pattern.encode(), replacement.encode(), old, flags=re.MULTILINE)
    file.write_bytes(new)
    return places
