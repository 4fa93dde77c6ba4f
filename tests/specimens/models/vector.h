/* `y` is `weights` times the time. A structural parameter gives the size of both. */
static int scale(Model *m) {
    for (int i = 0; i < V(n); i++) m->v[i_y + i] = m->v[i_weights + i] * m->time;
    return OK;
}

static const Equations equations = {.evaluate = scale};
