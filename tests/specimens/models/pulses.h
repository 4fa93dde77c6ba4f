/* `on_time` adds up the seventh of each second in which a sine is above 0.9. */
static int rates(Model *m) {
    V(der_on_time) = V(on);
    V(indicator) = sin(2 * M_PI * m->time) - 0.9;
    return OK;
}

static void event(Model *m) { V(on) = V(indicator) > 0; }

static const Equations equations = {.evaluate = rates, .event = event};
