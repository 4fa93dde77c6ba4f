/* An integrator that asks to stop at the time `last`, in an event. */
static int rates(Model *m) {
    V(der_y) = V(u);
    return OK;
}

static void event(Model *m) {
    m->next_event = V(last);
    m->stop = m->time >= V(last);
}

static const Equations equations = {.evaluate = rates, .event = event};
