/* y = matrix * u, with FMI 3 arrays. */
static int multiply(Model *m) {
    for (int row = 0; row < 2; row++) {
        m->v[i_y + row] = 0;
        for (int column = 0; column < 3; column++)
            m->v[i_y + row] += m->v[i_matrix + 3 * row + column] * m->v[i_u + column];
    }
    return OK;
}

static const Equations equations = {.evaluate = multiply};
