/* An integrator, stepped exactly. */
static void initialise_state(Model *m) { V(y) = V(y_start); }

static int rates(Model *m) {
    V(der_y) = V(gain) * V(u);
    return OK;
}

static int step(Model *m, double size) {
    V(y) += V(gain) * (V(u) + m->slopes[i_u] * size / 2) * size;
    return OK;
}

static const Equations equations = {.initialise = initialise_state, .evaluate = rates, .step = step};
