/* Counts the bytes of a string. */
static int count(Model *m) {
    V(length) = strlen(m->text);
    return OK;
}

static const Equations equations = {.evaluate = count};
