/* A level that falls, and rises again from `lowest`. It discards any level below 0. */
static int rates(Model *m) {
    V(der_level) = V(filling) ? 1 : -1;
    V(indicator) = V(level) - V(lowest);
    return V(level) < 0 ? DISCARD : OK;
}

static void event(Model *m) { V(filling) = V(filling) || V(indicator) <= 0; }

static const Equations equations = {.evaluate = rates, .event = event};
