/* State events: a ball that bounces. */
static int rates(Model *m) {
    V(der_height) = V(speed);
    V(der_speed) = -V(gravity);
    V(indicator) = V(height);
    return OK;
}

static void bounce(Model *m) {
    if (V(height) > 0 || V(speed) >= 0) return;
    V(height) = 1e-300;
    V(speed) *= -V(restitution);
    V(bounces)++;
    m->states_changed = true;
}

static const Equations equations = {.evaluate = rates, .event = bounce};
