/* A relay without hysteresis, which switches without end once y has reached 0. */
static int rates(Model *m) {
    V(indicator) = V(y);
    return OK;
}

static void switch_over(Model *m) { V(der_y) = V(y) > 0 ? -1 : 1; }

static const Equations equations = {.evaluate = rates, .event = switch_over};
