#include "adapter/adapter.h"
#include "replay/trial.h"

#include <unistd.h>

bool serve_reference(error_line *error)
{
    adapter *reference = adapter_create(GHOST_POLICY_SCORED, true);
    bool served = reference ? adapter_serve(reference, STDIN_FILENO, STDOUT_FILENO, error)
                            : error_set(error, "out of memory");
    adapter_destroy(reference);
    return served;
}
