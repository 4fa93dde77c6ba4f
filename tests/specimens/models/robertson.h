/* Stiff: Robertson's chemical kinetics. */
static int rates(Model *m) {
    V(der_a) = -0.04 * V(a) + 1e4 * V(b) * V(c);
    V(der_c) = 3e7 * V(b) * V(b);
    V(der_b) = -V(der_a) - V(der_c);
    return OK;
}

static const Equations equations = {.evaluate = rates};
