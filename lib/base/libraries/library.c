#include "base/libraries/library.h"

#include <dlfcn.h>
#include <pthread.h>

static bool find_functions(const struct library *library)
{
    void *handle = dlopen(library->file, RTLD_NOW | RTLD_LOCAL);
    if (!handle)
        return false;
    for (const struct library_function *function = library->functions; function->name; function++) {
        void *address = dlsym(handle, function->name);
        if (!address)
            return false;
        memcpy(function->pointer, &address, sizeof address);
    }
    return true;
}

bool library_load(struct library *library, struct error *error)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    if (library->is_loaded)
        return true;
    pthread_mutex_lock(&lock);
    if (!library->is_loaded)
        library->is_loaded = find_functions(library);
    bool is_loaded = library->is_loaded;
    pthread_mutex_unlock(&lock);
    if (is_loaded)
        return true;
    return error_data(error, "%s; install the package %s", dlerror(), library->package);
}
