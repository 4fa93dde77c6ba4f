/* A PI controller, as a control unit's export. */
static int output(Model *m) {
    V(command) = V(bias) + V(kp) * (V(setpoint) - V(measurement)) + V(integral);
    return OK;
}

static int step(Model *m, double size) {
    V(integral) += V(ki) * (V(setpoint) - V(measurement)) * size;
    return OK;
}

static const Equations equations = {.evaluate = output, .step = step};
