/* FMI 2: Co-Simulation and Model Exchange. */
#define FMI 2
#include "core.h"

typedef struct { void (*logger)(void); void *allocate, *release, *finished, *environment; } Callbacks;
typedef struct { int again, stop, nominals_changed, states_changed, has_next; double next; } EventInfo;

const char *fmi2GetTypesPlatform(void) { return "default"; }
const char *fmi2GetVersion(void) { return "2.0"; }
int fmi2SetDebugLogging(void) { return OK; }

Model *fmi2Instantiate(const char *name, int kind, const char *token, const char *resources,
                       const Callbacks *callbacks, int visible, int logging) {
    return create(name, token, resources, kind == 0, callbacks->logger, callbacks->environment);
}
void fmi2FreeInstance(Model *m) { destroy(m); }

int fmi2SetupExperiment(Model *m, int has_tolerance, double tolerance, double start, int has_stop, double stop) {
    ALLOW(INSTANTIATED);
    load_defaults(m, 1);
    m->tolerance = has_tolerance ? tolerance : 0;
    m->time = start;
    m->stop_time = has_stop ? stop : 1e300;
    return OK;
}
int fmi2EnterInitializationMode(Model *m) {
    ALLOW(INSTANTIATED);
    if (isinf(m->stop_time)) REFUSE("illegal call: no experiment is set up");
    load_defaults(m, 2);
    m->mode = INITIALISING;
    return OK;
}
int fmi2ExitInitializationMode(Model *m) { return exit_initialisation(m); }
int fmi2Terminate(Model *m) { return terminate(m); }

NUMBERS(Float64, double) NUMBERS(Int32, int) NUMBERS(Boolean, int)
#define EXPORT(name, type, ctype) \
    int fmi2Get##name(Model *m, const unsigned *r, size_t n, ctype *v) { return get_##type(m, r, n, v, n); } \
    int fmi2Set##name(Model *m, const unsigned *r, size_t n, ctype const *v) { return set_##type(m, r, n, v, n); }
EXPORT(Real, Float64, double) EXPORT(Integer, Int32, int)
EXPORT(Boolean, Boolean, int) EXPORT(String, String, const char *)

int fmi2DoStep(Model *m, double time, double size, int no_rollback) {
    if (no_rollback) m->committed = time;
    return do_step(m, time, size);
}
int fmi2GetBooleanStatus(Model *m, int kind, int *value) {
    ALLOW(STEPPING | DISCARDED | TERMINATED);
    *value = m->stop;
    return kind == 3 ? OK : DISCARD;
}
int fmi2GetRealStatus(Model *m, int kind, double *value) {
    ALLOW(STEPPING | DISCARDED | TERMINATED);
    *value = m->time;
    return kind == 2 ? OK : DISCARD;
}

int fmi2SetTime(Model *m, double time) { return set_time(m, time); }
int fmi2SetContinuousStates(Model *m, const double *x, size_t n) { return set_states(m, x, n); }
int fmi2GetContinuousStates(Model *m, double *x, size_t n) { return get_vector(m, states, STATES, x, n); }
int fmi2GetDerivatives(Model *m, double *x, size_t n) { return get_vector(m, derivatives, STATES, x, n); }
int fmi2GetEventIndicators(Model *m, double *z, size_t n) { return get_vector(m, indicators, INDICATORS, z, n); }
int fmi2GetNominalsOfContinuousStates(Model *m, double *x, size_t n) { return get_vector(m, NULL, STATES, x, n); }
int fmi2EnterEventMode(Model *m) { return enter_event_mode(m); }
int fmi2EnterContinuousTimeMode(Model *m) { return enter_continuous_mode(m); }
int fmi2NewDiscreteStates(Model *m, EventInfo *info) {
    int status = update_discrete_states(m);
    *info = (EventInfo){m->iterate, m->stop, 0, m->states_changed, !isinf(m->next_event), m->next_event};
    return status;
}
int fmi2CompletedIntegratorStep(Model *m, int no_rollback, int *event, int *stop) {
    ALLOW(CONTINUOUS);
    *event = wants_event(m);
    *stop = m->stop;
    return OK;
}

#ifndef OMIT_UNUSED
STATE_FUNCTIONS(fmi2GetFMUstate, fmi2SetFMUstate, fmi2FreeFMUstate)
UNSUPPORTED(fmi2Reset) UNSUPPORTED(fmi2SerializedFMUstateSize) UNSUPPORTED(fmi2SerializeFMUstate)
UNSUPPORTED(fmi2DeSerializeFMUstate) UNSUPPORTED(fmi2GetDirectionalDerivative)
SLOPE_FUNCTION(fmi2SetRealInputDerivatives) UNSUPPORTED(fmi2GetRealOutputDerivatives)
UNSUPPORTED(fmi2CancelStep) UNSUPPORTED(fmi2GetStatus) UNSUPPORTED(fmi2GetIntegerStatus)
UNSUPPORTED(fmi2GetStringStatus)
#endif
