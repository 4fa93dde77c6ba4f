/* A first-order lag, stepped exactly. */
static void initialise_state(Model *m) { V(y) = V(start_steady) ? V(gain) * V(u) : V(y_start); }

static int rates(Model *m) {
    V(der_y) = (V(gain) * V(u) - V(y)) / V(time_constant);
    return OK;
}

static int step(Model *m, double size) {
    V(y) += (V(y) - V(gain) * V(u)) * expm1(-size / V(time_constant));
    return OK;
}

static const Equations equations = {.initialise = initialise_state, .evaluate = rates, .step = step};
