/* A string that changes at 2 s. */
static int name(Model *m) {
    strcpy(m->text, m->time < 2 ? "cold" : "warm, at last");
    return OK;
}

static const Equations equations = {.evaluate = name};
