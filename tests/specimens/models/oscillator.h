/* Not stiff: a forced mass on a spring. Left alone, position = cos(frequency * time). */
static int rates(Model *m) {
    V(der_position) = V(speed);
    V(der_speed) = V(u) - V(frequency) * V(frequency) * V(position);
    return OK;
}

static const Equations equations = {.evaluate = rates};
