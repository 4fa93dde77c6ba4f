/* Time events: `ticks` counts periods, and `area` integrates it. `echo` follows one event
 * iteration later. Step events: `phase` rises, and is wound back by 1 after passing it.
 * Input events: `switches` counts how often `u` has passed 0.5. */
static int rates(Model *m) {
    V(der_area) = V(ticks);
    V(der_phase) = 1;
    V(indicator) = V(u) - 0.5;
    return OK;
}

static bool wound_up(Model *m) { return V(phase) > 1; }

static void event(Model *m) {
    V(echo) = V(ticks);
    if (m->time >= m->next_event) V(ticks)++;
    m->iterate = V(echo) != V(ticks);
    m->next_event = (V(ticks) + 1) * V(period);
    if ((V(u) > 0.5) != ((int)V(switches) % 2)) V(switches)++;
    for (; wound_up(m); V(phase)--, V(turns)++) m->states_changed = true;
}

static const Equations equations = {.evaluate = rates, .event = event, .wants_event = wound_up};
