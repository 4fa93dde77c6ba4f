/* Next to no work: each output moves a hundredth of the way to an input in each step. */
static int step(Model *m, double size) {
    for (int i = 0; i < 10; i++) m->v[i_y1 + i] += 0.01 * (m->v[i_u1 + i % 7] - m->v[i_y1 + i]);
    return OK;
}

static const Equations equations = {.step = step};
