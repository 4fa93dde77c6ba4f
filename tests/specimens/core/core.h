/* What the three FMI versions share: values, modes, and the checks of the calling sequence.
 * "variables.h" is generated from catalogue.py. */
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { OK, WARNING, DISCARD, ERROR, FATAL };
enum { Float64, Float32, Int8, UInt8, Int16, UInt16, Int32, UInt32, Int64, UInt64, Boolean, String, Clock, TYPES };
enum { INSTANTIATED = 1, INITIALISING = 2, STEPPING = 4, EVENT = 8, CONTINUOUS = 16,
       DISCARDED = 32, TERMINATED = 64, FAILED = 128, DEAD = 256, CONFIGURING = 512 };

/* `clock` and `extent` are the places of its clock and of its structural parameter, or -1. */
typedef struct { int first, size, settable_in, clock, extent; } Slot;

/* PEDANTIC adds two rules that other importers break: Model Exchange never looks past a time event
 * or the stop time, and FMI 2 takes no inputs before initialisation. */

#if defined PEDANTIC && FMI == 2
#define EARLY_INPUT 0
#else
#define EARLY_INPUT INSTANTIATED
#endif

#include "variables.h"

typedef struct Model {
    double v[VALUES], slopes[VALUES], tolerance, time, stop_time, next_event, event_time, committed;
    char text[256], name[256], resources[1024];
    int mode;
    bool exchange, event_mode, may_return, early, set_since_step, stop, iterate, states_changed;
    void *environment;
    void (*logger)(void);
} Model;

/* A model fills in those that it needs. */
typedef struct {
    int (*instantiate)(Model *);
    void (*initialise)(Model *);         /* start values from parameters and inputs */
    int (*evaluate)(Model *);            /* outputs, derivatives and event indicators */
    int (*step)(Model *, double size);   /* Co-Simulation; without it, Runge-Kutta */
    void (*event)(Model *);
    void (*tick)(Model *);               /* when an input clock is activated */
    int (*interval)(Model *, int clock, double *);
    bool (*wants_event)(Model *);        /* asked after each integrator step */
} Equations;

/* The importer's logger formats the message, except in FMI 3. */
#if FMI == 3
#define LOG(m, status, ...) do { char line[1024]; snprintf(line, sizeof line, __VA_ARGS__); \
    ((void (*)(void *, int, const char *, const char *))(m)->logger)( \
        (m)->environment, status, "specimen", line); } while (0)
#else
#define LOG(m, status, ...) ((void (*)(void *, const char *, int, const char *, const char *, ...)) \
    (m)->logger)((m)->environment, (m)->name, status, "specimen", __VA_ARGS__)
#endif
#ifdef MARK /* a text to find in the binary */
const char mark[] = MARK;
#endif
#define V(name) m->v[i_##name]
#include "model.h"

#define REFUSE(...) do { LOG(m, ERROR, __VA_ARGS__); m->mode = FAILED; return ERROR; } while (0)
#define ALLOW(modes) do { \
    if (m->mode == DEAD) { fprintf(stderr, "illegal call: %s after Fatal\n", __func__); abort(); } \
    if (!(m->mode & (modes))) REFUSE("illegal call: %s in mode %d", __func__, m->mode); } while (0)
#define RUNNING (STEPPING | EVENT | CONTINUOUS)
#define READABLE (INITIALISING | RUNNING | DISCARDED | TERMINATED | FAILED)
#define UNSUPPORTED(name) int name(void) { return ERROR; }

static int outcome(Model *m, int status) {
    if (status == ERROR) m->mode = FAILED;
    if (status == FATAL) m->mode = DEAD;
    return status;
}

static int evaluate(Model *m) {
    if (m->mode == INITIALISING && equations.initialise) equations.initialise(m);
    return equations.evaluate ? outcome(m, equations.evaluate(m)) : OK;
}

static Model *create(const char *name, const char *token, const char *resources, bool exchange,
                     void (*logger)(void), void *environment) {
    Model *m = calloc(1, sizeof *m);
    memcpy(m->v, starts, sizeof starts);
    snprintf(m->name, sizeof m->name, "%s", name);
    snprintf(m->resources, sizeof m->resources, "%s", resources ? resources : "");
    m->mode = INSTANTIATED;
    m->stop_time = m->next_event = INFINITY;
    m->event_time = -INFINITY;
    m->exchange = exchange;
    m->logger = logger;
    m->environment = environment;
    if (strcmp(token, "specimen")) LOG(m, ERROR, "wrong token %s", token);
    else if (!equations.instantiate || equations.instantiate(m) == OK) return m;
    free(m);
    return NULL;
}

static int destroy(Model *m) {
    ALLOW(~0);
    free(m);
    return OK;
}

static int exit_initialisation(Model *m) {
    ALLOW(INITIALISING);
    int status = evaluate(m);
    m->iterate = m->exchange || m->event_mode;
    if (status < ERROR) m->mode = m->iterate ? EVENT : STEPPING;
    return status;
}

static int terminate(Model *m) {
    ALLOW(RUNNING | DISCARDED);
    m->mode = TERMINATED;
    return OK;
}

static const Slot *find(int type, unsigned reference) {
    return reference < REFERENCES && slots[type][reference].size ? &slots[type][reference] : NULL;
}

static int size_of(Model *m, const Slot *slot) { return slot->extent < 0 ? slot->size : m->v[slot->extent]; }

static bool is_asleep(Model *m, const Slot *slot) {
    return slot->clock >= 0 && m->mode & RUNNING && !m->v[slot->clock];
}

/* With LATE, it loads its defaults in the call of that number: 1 sets up, and 2 enters initialisation. */
static void load_defaults(Model *m, int call) {
#ifdef LATE
    if (call == LATE) memcpy(m->v, starts, sizeof starts);
#endif
}

static int before_get(Model *m) {
    ALLOW(READABLE);
#ifndef TOLERANT /* for the benchmarks: ecos does this */
    if (FMI > 1 && m->mode == STEPPING && m->set_since_step)
        REFUSE("illegal call: a get after a set, with no step between");
#endif
    return m->mode & (INITIALISING | EVENT | CONTINUOUS) ? evaluate(m) : OK;
}

/* `total` is FMI 3's nValues. */
#define ACCESSORS(type, ctype, load, store) \
    static inline int get_##type(Model *m, const unsigned *references, size_t count, ctype *values, size_t total) { \
        int status = before_get(m); \
        size_t n = 0; \
        if (status > WARNING) return status; \
        for (size_t i = 0; i < count; i++) { \
            const Slot *slot = find(type, references[i]); \
            if (!slot) REFUSE("illegal call: no " #type " has the reference %u", references[i]); \
            if (is_asleep(m, slot)) REFUSE("illegal call: a get between two ticks"); \
            for (int k = 0; k < size_of(m, slot) && n++ < total; k++) values[n - 1] = load; \
        } \
        if (n != total) REFUSE("illegal call: wrong number of values"); \
        return status; \
    } \
    static inline int set_##type(Model *m, const unsigned *references, size_t count, ctype const *values, size_t total) { \
        size_t n = 0; \
        ALLOW(INSTANTIATED | CONFIGURING | INITIALISING | RUNNING); \
        m->set_since_step = m->mode == STEPPING; \
        m->iterate |= m->mode == EVENT; \
        for (size_t i = 0; i < count; i++) { \
            const Slot *slot = find(type, references[i]); \
            if (!slot || !(slot->settable_in & m->mode) || is_asleep(m, slot)) \
                REFUSE("illegal call: " #type " %u cannot be set in mode %d", references[i], m->mode); \
            for (int k = 0; k < size_of(m, slot) && n++ < total; k++) store; \
        } \
        if (n != total) REFUSE("illegal call: wrong number of values"); \
        return OK; \
    }
#define NUMBERS(type, ctype) \
    ACCESSORS(type, ctype, (ctype)m->v[slot->first + k], m->v[slot->first + k] = values[n - 1])
ACCESSORS(String, const char *, m->text, snprintf(m->text, sizeof m->text, "%s", values[n - 1]))

/* With INTERPOLATING, it keeps the slopes of inputs for a model's step. */
#ifdef INTERPOLATING
#define SLOPE_FUNCTION(name) \
    int name(Model *m, const unsigned *references, size_t count, const int *orders, const double *slopes) { \
        ALLOW(INITIALISING | STEPPING); \
        while (count--) m->slopes[find(Float64, references[count])->first] = slopes[count]; \
        return OK; \
    }
#else
#define SLOPE_FUNCTION(name) UNSUPPORTED(name)
#endif

static int runge_kutta(Model *m, double size) {
    static const double reach[] = {0.5, 0.5, 1, 0}, weight[] = {1, 2, 2, 1};
    int count = (int)ceil(size / 0.01);
    for (int n = 0; n < count && STATES; n++) {
        double h = size / count, x[STATES + 1], sum[STATES + 1] = {0};
        for (int i = 0; i < STATES; i++) x[i] = m->v[states[i]];
        for (int stage = 0; stage < 4; stage++) {
            evaluate(m);
            for (int i = 0; i < STATES; i++) {
                sum[i] += weight[stage] * m->v[derivatives[i]];
                m->v[states[i]] = x[i] + h * (stage < 3 ? reach[stage] * m->v[derivatives[i]] : sum[i] / 6);
            }
        }
    }
    return OK;
}

/* With event mode, a step ends early, once its event indicator has changed sides. */
static double up_to_event(Model *m, double size) {
    for (double done = 0; done < size; done += 1e-4) {
        evaluate(m);
        bool side = INDICATORS && m->v[indicators[0]] > 0;
        runge_kutta(m, fmin(1e-4, size - done));
        evaluate(m);
        if ((m->early = INDICATORS && m->may_return && side != (m->v[indicators[0]] > 0))) return fmin(done + 1e-4, size);
    }
    return size;
}

static int do_step(Model *m, double time, double size) {
    ALLOW(STEPPING);
    if (!(size > 0) || fabs(time - m->time) > 1e-9 * (1 + fabs(time)))
        REFUSE("illegal call: a step of %g from %g, at time %g", size, time, m->time);
    if (time + size > m->stop_time)
        REFUSE("illegal call: a step to %.17g, past the stop time %.17g", time + size, m->stop_time);
    m->set_since_step = false;
    if (m->event_mode && time + size > m->next_event + 1e-9) REFUSE("illegal call: a step past a time event");
    if (m->event_mode) size = up_to_event(m, size);
    int status = m->event_mode ? OK : outcome(m, equations.step ? equations.step(m, size) : runge_kutta(m, size));
#ifndef RETRIES /* as FMI 3 allows */
    if (status == DISCARD) m->mode = DISCARDED;
#endif
    if (status > WARNING) return status;
    m->time = time + size;
    int later = evaluate(m);
    return later > status ? later : status;
}

/* Model Exchange */

static int set_time(Model *m, double time) {
    ALLOW(EVENT | CONTINUOUS | (FMI == 1 ? INSTANTIATED : 0));
    if (time < m->event_time) REFUSE("illegal call: time %.17g is before the last event", time);
#ifdef PEDANTIC
    if (time > m->stop_time || time > m->next_event)
        REFUSE("illegal call: time %.17g is past the next event or the stop time", time);
#endif
    m->time = time;
    return OK;
}

static int set_states(Model *m, const double *x, size_t count) {
    ALLOW(CONTINUOUS);
    if (count != STATES) REFUSE("illegal call: wrong number of states");
    for (int i = 0; i < STATES; i++) m->v[states[i]] = x[i];
    return OK;
}

static int get_vector(Model *m, const int *places, size_t size, double *values, size_t count) {
    int status = before_get(m);
    if (count != size) REFUSE("illegal call: wrong length of a vector");
    for (size_t i = 0; i < size; i++) values[i] = places ? m->v[places[i]] : NOMINAL;
    return status;
}

static int enter_event_mode(Model *m) {
    ALLOW(m->event_mode ? STEPPING : CONTINUOUS);
    m->set_since_step = false;
    m->mode = EVENT;
    m->event_time = m->time;
    m->iterate = true;
    return OK;
}

static int update_discrete_states(Model *m) {
    ALLOW(EVENT);
    m->iterate = m->states_changed = false;
    int status = evaluate(m);
    if (equations.event) equations.event(m);
    return status;
}

static int enter_continuous_mode(Model *m) {
    ALLOW(EVENT);
    if (m->iterate) REFUSE("illegal call: the event iteration is not finished");
    m->mode = m->exchange ? CONTINUOUS : STEPPING;
    return OK;
}

static bool wants_event(Model *m) { return equations.wants_event && equations.wants_event(m); }

/* With SAVING, an instance can be copied. With SAVING=0 it pretends to: only its time goes back. */
#ifdef SAVING
static int get_state(Model *m, Model **state) {
    ALLOW(STEPPING);
    *state = memcpy(malloc(sizeof *m), m, sizeof *m);
    return OK;
}

static int set_state(Model *m, const Model *state) {
    ALLOW(STEPPING | DISCARDED);
    if (state->time < m->committed) REFUSE("illegal call: back before a step that ruled it out");
    if (SAVING) *m = *state;
    m->time = state->time;
    return OK;
}

#define STATE_FUNCTIONS(get, set, release) \
    int get(Model *m, Model **state) { return get_state(m, state); } \
    int set(Model *m, const Model *state) { return set_state(m, state); } \
    int release(Model *m, Model **state) { free(*state); *state = NULL; return OK; }
#else
#define STATE_FUNCTIONS(get, set, release) UNSUPPORTED(get) UNSUPPORTED(set) UNSUPPORTED(release)
#endif
