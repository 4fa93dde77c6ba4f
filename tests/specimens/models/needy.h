/* Needs what a supplier's FMU may need. Each output is the number that it found, or else 0. */
#ifdef NEEDS_LIBRARY
double supplier_number(void);
#else
#define supplier_number() 0
#endif

static double number_in(const char *path) {
    double number = 0;
    FILE *file = fopen(path, "r");
    if (file && fscanf(file, "%lf", &number) != 1) number = 0;
    if (file) fclose(file);
    return number;
}

#ifdef _WIN32
#define URI_START "file:///"
#else
#define URI_START "file://"
#endif

static int look_around(Model *m) {
    char path[1100];
    const char *licence = getenv("SPECIMEN_LICENCE");
#ifdef NEEDS_LICENCE
    if (!licence) {
        LOG(m, ERROR, "no licence: set %s", "SPECIMEN_LICENCE");
        return ERROR;
    }
#endif
    /* Like many exporters, it does not decode the URI's percent escapes. */
    snprintf(path, sizeof path, FMI == 3 ? "%snumber.txt" : "%s/number.txt",
             m->resources + (FMI == 3 ? 0 : strlen(URI_START)));
    V(from_resource) = number_in(path);
    V(from_working_folder) = number_in("number.txt");
    V(from_environment) = licence ? atof(licence) : 0;
    V(from_library) = supplier_number();
    return OK;
}

static const Equations equations = {.instantiate = look_around};
