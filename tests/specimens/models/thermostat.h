/* Many state events: a room whose heater a relay switches at 19.5 and at 20.5. */
static int rates(Model *m) {
    V(der_y) = ((V(is_off) ? 10 : 30) - V(y)) / 20;
    V(indicator) = V(y) - (V(is_off) ? 19.5 : 20.5);
    return OK;
}

static void switch_over(Model *m) { V(is_off) = V(is_off) ? V(y) > 19.5 : V(y) >= 20.5; }

static const Equations equations = {.evaluate = rates, .event = switch_over};
