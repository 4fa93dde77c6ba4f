/* A model learned by `cosim identify`, as an FMI 2 Co-Simulation FMU.
 *
 * The model moves in steps of STEP seconds, on the mean of each input over the step. A master may
 * take steps of any size: between two of the model's own, the outputs are interpolated towards the
 * next, as the inputs so far predict it.
 *
 * Value references: the states, then the inputs, then the states' start values.
 */
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The model identifier. An importer that builds a shared library overrides it. */
#define FMI2_FUNCTION_PREFIX learned_
#include "fmi2Functions.h"

#include "weights.h"
/* Defines MEMORY, begin() and advance(). The memory starts with the scaled states. */
#include "equations.h"

#define VARIABLES (2 * STATES + INPUTS)
#define ROUNDING (1e-9 * STEP)
#define NAME_LENGTH 128

typedef struct {
    double values[VARIABLES];
    double memory[MEMORY];
    double elapsed;           /* since the model's last step */
    double integrals[INPUTS]; /* of the inputs, over that time */
    int running;
} State;

typedef struct {
    State state;
    fmi2CallbackLogger logger;
    fmi2ComponentEnvironment environment;
    char name[NAME_LENGTH];
} Instance;

static fmi2Status refuse(fmi2Component component, const char *message) {
    Instance *instance = component;
    if (instance->logger) {
        instance->logger(instance->environment, instance->name, fmi2Error, "logStatusError", message);
    }
    return fmi2Error;
}

static State *state_of(fmi2Component component) { return &((Instance *)component)->state; }

static void apply_start_values(State *state) {
    double scaled[STATES];
    for (int i = 0; i < STATES; i++) {
        state->values[i] = state->values[STATES + INPUTS + i];
        scaled[i] = (state->values[i] - state_low[i]) / state_span[i];
    }
    begin(scaled, state->memory);
}

static void predict(const State *state, double *next) {
    double scaled[INPUTS];
    for (int i = 0; i < INPUTS; i++) {
        scaled[i] = (state->integrals[i] / state->elapsed - input_low[i]) / input_span[i];
    }
    advance(state->memory, scaled, next);
}

fmi2Status fmi2DoStep(fmi2Component component, fmi2Real time, fmi2Real size, fmi2Boolean final) {
    State *state = state_of(component);
    double next[MEMORY];
    if (!state->running) return refuse(component, "A step before initialisation.");
    if (!(size >= 0 && isfinite(size))) return refuse(component, "The step size is not positive.");
    while (size > 0) {
        double part = size < STEP - state->elapsed + ROUNDING ? size : STEP - state->elapsed;
        for (int i = 0; i < INPUTS; i++) state->integrals[i] += part * state->values[STATES + i];
        state->elapsed += part;
        size -= part;
        predict(state, next);
        if (state->elapsed > STEP - ROUNDING) {
            memcpy(state->memory, next, sizeof next);
            memset(state->integrals, 0, sizeof state->integrals);
            state->elapsed = 0;
        }
        for (int i = 0; i < STATES; i++) {
            double scaled = state->memory[i] + state->elapsed / STEP * (next[i] - state->memory[i]);
            state->values[i] = state_low[i] + state_span[i] * scaled;
            if (!isfinite(state->values[i])) {
                return refuse(component, "A state is not finite: so is an input, or the model is unstable.");
            }
        }
    }
    return fmi2OK;
}

fmi2Status fmi2GetReal(fmi2Component component, const fmi2ValueReference references[], size_t count,
                       fmi2Real values[]) {
    State *state = state_of(component);
    if (!state->running) apply_start_values(state);
    for (size_t i = 0; i < count; i++) {
        if (references[i] >= VARIABLES) return refuse(component, "No such variable.");
        values[i] = state->values[references[i]];
    }
    return fmi2OK;
}

fmi2Status fmi2SetReal(fmi2Component component, const fmi2ValueReference references[], size_t count,
                       const fmi2Real values[]) {
    State *state = state_of(component);
    fmi2ValueReference end = state->running ? STATES + INPUTS : VARIABLES;
    for (size_t i = 0; i < count; i++) {
        if (references[i] < STATES || references[i] >= end) {
            return refuse(component, "Only inputs can be set, and start values until initialisation ends.");
        }
        state->values[references[i]] = values[i];
    }
    return fmi2OK;
}

fmi2Status fmi2Reset(fmi2Component component) {
    State *state = state_of(component);
    memset(state, 0, sizeof *state);
    memcpy(state->values + STATES, defaults, (INPUTS + STATES) * sizeof(double));
    return fmi2OK;
}

fmi2Component fmi2Instantiate(fmi2String name, fmi2Type type, fmi2String guid, fmi2String resources,
                              const fmi2CallbackFunctions *callbacks, fmi2Boolean visible,
                              fmi2Boolean logging) {
    Instance *instance = calloc(1, sizeof *instance);
    if (!instance) return NULL;
    if (name) strncpy(instance->name, name, NAME_LENGTH - 1);
    if (callbacks) {
        instance->logger = callbacks->logger;
        instance->environment = callbacks->componentEnvironment;
    }
    if (type != fmi2CoSimulation || !guid || strcmp(guid, GUID)) {
        refuse(instance, "This is another model, or not Co-Simulation.");
        free(instance);
        return NULL;
    }
    fmi2Reset(instance);
    return instance;
}

fmi2Status fmi2ExitInitializationMode(fmi2Component component) {
    apply_start_values(state_of(component));
    state_of(component)->running = 1;
    return fmi2OK;
}

void fmi2FreeInstance(fmi2Component component) { free(component); }

fmi2Status fmi2GetFMUstate(fmi2Component component, fmi2FMUstate *saved) {
    if (!*saved && !(*saved = malloc(sizeof(State)))) return refuse(component, "Out of memory.");
    *(State *)*saved = *state_of(component);
    return fmi2OK;
}

fmi2Status fmi2SetFMUstate(fmi2Component component, fmi2FMUstate saved) {
    *state_of(component) = *(State *)saved;
    return fmi2OK;
}

fmi2Status fmi2FreeFMUstate(fmi2Component component, fmi2FMUstate *saved) {
    free(*saved);
    *saved = NULL;
    return fmi2OK;
}

/* The standard asks for the rest, and this model has no use for it. */

const char *fmi2GetTypesPlatform(void) { return fmi2TypesPlatform; }
const char *fmi2GetVersion(void) { return fmi2Version; }

#define ACCEPT(function, ...) fmi2Status function(__VA_ARGS__) { return fmi2OK; }
#define UNSUPPORTED(function, ...) \
    fmi2Status function(__VA_ARGS__) { return refuse(c, #function " is not supported."); }
#define NO_VARIABLES(function, Type) \
    fmi2Status function(fmi2Component c, const fmi2ValueReference r[], size_t count, Type v[]) { \
        return count ? refuse(c, "All variables are of type Real.") : fmi2OK; \
    }
#define NO_STATUS(function, Type) \
    fmi2Status function(fmi2Component c, const fmi2StatusKind k, Type *v) { return fmi2Discard; }

ACCEPT(fmi2SetDebugLogging, fmi2Component c, fmi2Boolean on, size_t n, const fmi2String categories[])
ACCEPT(fmi2SetupExperiment, fmi2Component c, fmi2Boolean has_tolerance, fmi2Real tolerance,
       fmi2Real start, fmi2Boolean has_stop, fmi2Real stop)
ACCEPT(fmi2EnterInitializationMode, fmi2Component c)
ACCEPT(fmi2Terminate, fmi2Component c)

NO_VARIABLES(fmi2GetInteger, fmi2Integer)
NO_VARIABLES(fmi2GetBoolean, fmi2Boolean)
NO_VARIABLES(fmi2GetString, fmi2String)
NO_VARIABLES(fmi2SetInteger, const fmi2Integer)
NO_VARIABLES(fmi2SetBoolean, const fmi2Boolean)
NO_VARIABLES(fmi2SetString, const fmi2String)

NO_STATUS(fmi2GetStatus, fmi2Status)
NO_STATUS(fmi2GetRealStatus, fmi2Real)
NO_STATUS(fmi2GetIntegerStatus, fmi2Integer)
NO_STATUS(fmi2GetBooleanStatus, fmi2Boolean)
NO_STATUS(fmi2GetStringStatus, fmi2String)

UNSUPPORTED(fmi2CancelStep, fmi2Component c)
UNSUPPORTED(fmi2SerializedFMUstateSize, fmi2Component c, fmi2FMUstate s, size_t *n)
UNSUPPORTED(fmi2SerializeFMUstate, fmi2Component c, fmi2FMUstate s, fmi2Byte b[], size_t n)
UNSUPPORTED(fmi2DeSerializeFMUstate, fmi2Component c, const fmi2Byte b[], size_t n, fmi2FMUstate *s)
UNSUPPORTED(fmi2GetDirectionalDerivative, fmi2Component c, const fmi2ValueReference unknown[], size_t m,
            const fmi2ValueReference known[], size_t n, const fmi2Real seed[], fmi2Real result[])
UNSUPPORTED(fmi2SetRealInputDerivatives, fmi2Component c, const fmi2ValueReference r[], size_t n,
            const fmi2Integer order[], const fmi2Real v[])
UNSUPPORTED(fmi2GetRealOutputDerivatives, fmi2Component c, const fmi2ValueReference r[], size_t n,
            const fmi2Integer order[], fmi2Real v[])
