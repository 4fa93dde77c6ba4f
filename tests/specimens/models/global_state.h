/* An integrator whose state is a global that nothing resets, as in non-reentrant generated code. */
static double total;

static int step(Model *m, double size) {
    V(y) = total += V(u) * size;
    return OK;
}

static const Equations equations = {.step = step};
