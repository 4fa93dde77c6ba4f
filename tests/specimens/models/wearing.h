/* Takes a thread key each time that its library is loaded, and crashes when none is left. */
#include <pthread.h>

static int take_key(Model *m) {
    static pthread_key_t key;
    static bool taken;
    if (!taken && pthread_key_create(&key, NULL)) abort();
    V(y) = taken = true;
    return OK;
}

static const Equations equations = {.instantiate = take_key};
