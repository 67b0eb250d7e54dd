/* In place of the demo's processes, for a system without fork. */
#include "demo/demo.h"

bool demo_run(demo_plan *plan, const char *capture_path, bool quiet, error_line *error)
{
    (void)plan;
    (void)capture_path;
    (void)quiet;
    return error_set(error,
                     "the demo does not run on Windows; 'ghost sim tour -w FILE' writes a capture too");
}
