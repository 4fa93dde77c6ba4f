/* Integrates a tunable parameter. */
static int rates(Model *m) {
    V(der_y) = V(rate);
    return OK;
}

static const Equations equations = {.evaluate = rates};
