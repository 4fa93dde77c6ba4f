/* FMI 1: Co-Simulation, or Model Exchange if EXCHANGE is defined. Names carry the model's. */
#define FMI 1
#include "core.h"

#define F(name) specimen_fmi##name

const char *F(GetVersion)(void) { return "1.0"; }
int F(SetDebugLogging)(void) { return OK; }

NUMBERS(Float64, double) NUMBERS(Int32, int) NUMBERS(Boolean, char)
#define EXPORT(name, type, ctype) \
    int F(Get##name)(Model *m, const unsigned *r, size_t n, ctype *v) { return get_##type(m, r, n, v, n); } \
    int F(Set##name)(Model *m, const unsigned *r, size_t n, ctype const *v) { return set_##type(m, r, n, v, n); }
EXPORT(Real, Float64, double) EXPORT(Integer, Int32, int)
EXPORT(Boolean, Boolean, char) EXPORT(String, String, const char *)

static int initialise(Model *m) {
    ALLOW(INSTANTIATED);
    m->mode = INITIALISING;
    return exit_initialisation(m);
}

#ifndef EXCHANGE

typedef struct { void (*logger)(void); void *allocate, *release, *finished; } Callbacks;

const char *F(GetTypesPlatform)(void) { return "standard32"; }
Model *F(InstantiateSlave)(const char *name, const char *token, const char *location, const char *mime,
                           double timeout, char visible, char interactive, Callbacks callbacks, char logging) {
    char resources[1024];
    snprintf(resources, sizeof resources, "%s/resources", location);
    return create(name, token, resources, false, callbacks.logger, NULL);
}
int F(InitializeSlave)(Model *m, double start, char has_stop, double stop) {
    m->time = start;
    if (has_stop) m->stop_time = stop;
    return initialise(m);
}
int F(DoStep)(Model *m, double time, double size, char new_step) { return do_step(m, time, size); }
int F(TerminateSlave)(Model *m) { return terminate(m); }
void F(FreeSlaveInstance)(Model *m) { destroy(m); }
UNSUPPORTED(F(ResetSlave)) SLOPE_FUNCTION(F(SetRealInputDerivatives)) UNSUPPORTED(F(GetRealOutputDerivatives))
UNSUPPORTED(F(CancelStep)) UNSUPPORTED(F(GetStatus)) UNSUPPORTED(F(GetRealStatus))
UNSUPPORTED(F(GetIntegerStatus)) UNSUPPORTED(F(GetBooleanStatus)) UNSUPPORTED(F(GetStringStatus))

#else

typedef struct { void (*logger)(void); void *allocate, *release; } Callbacks;
typedef struct { char converged, references_changed, states_changed, stop, has_next; double next; } EventInfo;

const char *F(GetModelTypesPlatform)(void) { return "standard32"; }
Model *F(InstantiateModel)(const char *name, const char *token, Callbacks callbacks, char logging) {
    return create(name, token, NULL, true, callbacks.logger, NULL);
}
static int settle(Model *m, EventInfo *info) {
    int status;
    do status = update_discrete_states(m); while (m->iterate && status < ERROR);
    *info = (EventInfo){1, 0, m->states_changed, m->stop, !isinf(m->next_event), m->next_event};
    return status < ERROR ? enter_continuous_mode(m) : status;
}
int F(Initialize)(Model *m, char has_tolerance, double tolerance, EventInfo *info) {
    int status = initialise(m);
    return status < ERROR ? settle(m, info) : status;
}
int F(EventUpdate)(Model *m, char intermediate, EventInfo *info) {
    return enter_event_mode(m) ? ERROR : settle(m, info);
}
int F(CompletedIntegratorStep)(Model *m, char *event) {
    ALLOW(CONTINUOUS);
    *event = wants_event(m);
    return OK;
}
int F(SetTime)(Model *m, double time) { return set_time(m, time); }
int F(SetContinuousStates)(Model *m, const double *x, size_t n) { return set_states(m, x, n); }
int F(GetContinuousStates)(Model *m, double *x, size_t n) { return get_vector(m, states, STATES, x, n); }
int F(GetDerivatives)(Model *m, double *x, size_t n) { return get_vector(m, derivatives, STATES, x, n); }
int F(GetEventIndicators)(Model *m, double *z, size_t n) { return get_vector(m, indicators, INDICATORS, z, n); }
int F(GetNominalContinuousStates)(Model *m, double *x, size_t n) { return get_vector(m, NULL, STATES, x, n); }
int F(Terminate)(Model *m) { return terminate(m); }
void F(FreeModelInstance)(Model *m) { destroy(m); }
UNSUPPORTED(F(GetStateValueReferences))

#endif
