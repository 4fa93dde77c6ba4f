/* An integrator that takes steps of 0.5 s only. With `lenient`, it lags in silence instead. */
static int step(Model *m, double size) {
    if (!V(lenient) && fabs(size - 0.5) > 1e-9) {
        LOG(m, ERROR, "the step must be 0.5 s, not %g s", size);
        return ERROR;
    }
    V(y) += V(u) * 0.5 * floor(size / 0.5 + 1e-9);
    return OK;
}

static const Equations equations = {.step = step};
