/* Shows its own clock. */
static int show(Model *m) {
    V(now) = m->time;
    return OK;
}

static const Equations equations = {.evaluate = show};
