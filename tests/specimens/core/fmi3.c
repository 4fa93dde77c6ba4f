/* FMI 3: Co-Simulation and Model Exchange. */
#define FMI 3
#include "core.h"

const char *fmi3GetVersion(void) { return "3.0"; }
int fmi3SetDebugLogging(void) { return OK; }

Model *fmi3InstantiateCoSimulation(const char *name, const char *token, const char *resources, bool visible,
                                   bool logging, bool event_mode, bool early_return, const unsigned *required,
                                   size_t count, void *environment, void (*logger)(void), void *update) {
    Model *m = create(name, token, resources, false, logger, environment);
    if (m) m->event_mode = event_mode, m->may_return = early_return;
    return m;
}
Model *fmi3InstantiateModelExchange(const char *name, const char *token, const char *resources, bool visible,
                                    bool logging, void *environment, void (*logger)(void)) {
    return create(name, token, resources, true, logger, environment);
}
void fmi3FreeInstance(Model *m) { destroy(m); }

int fmi3EnterInitializationMode(Model *m, bool has_tolerance, double tolerance, double start, bool has_stop, double stop) {
    ALLOW(INSTANTIATED);
    load_defaults(m, 2);
    m->time = start;
    if (has_stop) m->stop_time = stop;
    m->mode = INITIALISING;
    return OK;
}
int fmi3ExitInitializationMode(Model *m) { return exit_initialisation(m); }
int fmi3Terminate(Model *m) { return terminate(m); }

#define EXPORT(type, ctype) \
    int fmi3Get##type(Model *m, const unsigned *r, size_t n, ctype *v, size_t all) { return get_##type(m, r, n, v, all); } \
    int fmi3Set##type(Model *m, const unsigned *r, size_t n, ctype const *v, size_t all) { return set_##type(m, r, n, v, all); }
#define NUMERIC(type, ctype) NUMBERS(type, ctype) EXPORT(type, ctype)
NUMERIC(Float64, double) NUMERIC(Float32, float) NUMERIC(Int8, int8_t) NUMERIC(UInt8, uint8_t)
NUMERIC(Int16, int16_t) NUMERIC(UInt16, uint16_t) NUMERIC(Int32, int32_t) NUMERIC(UInt32, uint32_t)
NUMERIC(Int64, int64_t) NUMERIC(UInt64, uint64_t) NUMERIC(Boolean, bool) EXPORT(String, const char *)

int fmi3DoStep(Model *m, double time, double size, bool no_rollback, bool *event, bool *stop, bool *early, double *reached) {
    int status = do_step(m, time, size);
    *event = *early = m->early;
    *stop = m->stop;
    *reached = m->time;
    return m->stop ? OK : status;
}

int fmi3EnterConfigurationMode(Model *m) { ALLOW(INSTANTIATED); m->mode = CONFIGURING; return OK; }
int fmi3ExitConfigurationMode(Model *m) { ALLOW(CONFIGURING); m->mode = INSTANTIATED; return OK; }
int fmi3EnterStepMode(Model *m) { return enter_continuous_mode(m); }

/* These take one clock at a time. */
int fmi3SetClock(Model *m, const unsigned *r, size_t n, const bool *active) {
    ALLOW(EVENT);
    m->v[find(Clock, *r)->first] = *active;
    equations.tick(m);
    return OK;
}
int fmi3GetClock(Model *m, const unsigned *r, size_t n, bool *active) {
    ALLOW(EVENT);
    *active = m->v[find(Clock, *r)->first];
    return OK;
}
int fmi3GetIntervalDecimal(Model *m, const unsigned *r, size_t n, double *interval, int *qualifier) {
    ALLOW(INITIALISING | EVENT);
    *qualifier = equations.interval(m, find(Clock, *r)->first, interval);
    return OK;
}
int fmi3GetShiftDecimal(Model *m, const unsigned *r, size_t n, double *shift) {
    ALLOW(INITIALISING);
    *shift = 0;
    return OK;
}

int fmi3SetTime(Model *m, double time) { return set_time(m, time); }
int fmi3SetContinuousStates(Model *m, const double *x, size_t n) { return set_states(m, x, n); }
int fmi3GetContinuousStates(Model *m, double *x, size_t n) { return get_vector(m, states, STATES, x, n); }
int fmi3GetContinuousStateDerivatives(Model *m, double *x, size_t n) { return get_vector(m, derivatives, STATES, x, n); }
int fmi3GetEventIndicators(Model *m, double *z, size_t n) { return get_vector(m, indicators, INDICATORS, z, n); }
int fmi3GetNominalsOfContinuousStates(Model *m, double *x, size_t n) { return get_vector(m, NULL, STATES, x, n); }
int fmi3GetNumberOfContinuousStates(Model *m, size_t *n) { *n = STATES; return OK; }
int fmi3GetNumberOfEventIndicators(Model *m, size_t *n) { *n = INDICATORS; return OK; }
int fmi3EnterEventMode(Model *m) { return enter_event_mode(m); }
int fmi3EnterContinuousTimeMode(Model *m) { return enter_continuous_mode(m); }
int fmi3UpdateDiscreteStates(Model *m, bool *again, bool *stop, bool *nominals_changed, bool *states_changed,
                             bool *has_next, double *next) {
    int status = update_discrete_states(m);
    *again = m->iterate;
    *stop = m->stop;
    *nominals_changed = false;
    *states_changed = m->states_changed;
    *has_next = !isinf(m->next_event);
    *next = m->next_event;
    return status;
}
int fmi3CompletedIntegratorStep(Model *m, bool no_rollback, bool *event, bool *stop) {
    ALLOW(CONTINUOUS);
    *event = wants_event(m);
    *stop = m->stop;
    return OK;
}

#ifndef OMIT_UNUSED
UNSUPPORTED(fmi3InstantiateScheduledExecution) UNSUPPORTED(fmi3Reset) UNSUPPORTED(fmi3GetBinary)
UNSUPPORTED(fmi3SetBinary)
UNSUPPORTED(fmi3GetNumberOfVariableDependencies) UNSUPPORTED(fmi3GetVariableDependencies)
STATE_FUNCTIONS(fmi3GetFMUState, fmi3SetFMUState, fmi3FreeFMUState)
UNSUPPORTED(fmi3SerializedFMUStateSize) UNSUPPORTED(fmi3SerializeFMUState) UNSUPPORTED(fmi3DeserializeFMUState)
UNSUPPORTED(fmi3GetDirectionalDerivative) UNSUPPORTED(fmi3GetAdjointDerivative)
UNSUPPORTED(fmi3GetIntervalFraction)
UNSUPPORTED(fmi3GetShiftFraction) UNSUPPORTED(fmi3SetIntervalDecimal) UNSUPPORTED(fmi3SetIntervalFraction)
UNSUPPORTED(fmi3SetShiftDecimal) UNSUPPORTED(fmi3SetShiftFraction) UNSUPPORTED(fmi3EvaluateDiscreteStates)
UNSUPPORTED(fmi3GetOutputDerivatives) UNSUPPORTED(fmi3ActivateModelPartition)
#endif
