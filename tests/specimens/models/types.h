/* Echoes an input of each type. The variables come in pairs: an input, then its output. */
static int echo(Model *m) {
    for (int i = i_real_in; i < VALUES; i += 2) m->v[i + 1] = m->v[i];
    V(label_length) = strlen(m->text);
    return OK;
}

static const Equations equations = {.evaluate = echo};
