/* A clock that discards the longer steps within a span. Without RETRIES, that spoils its state. */
static int step(Model *m, double size) {
    if (size > V(longest) && m->time + size > V(since) && m->time < V(until)) {
#ifndef RETRIES
        V(y) = -1000;
#endif
        return DISCARD;
    }
    V(y) += size;
    V(steps)++;
    return OK;
}

static const Equations equations = {.step = step};
