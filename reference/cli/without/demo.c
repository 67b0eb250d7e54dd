/* In place of the demo's processes. They need fork, and a pipe that takes a whole datagram in one piece. */
#include "demo/demo.h"

bool demo_run(demo_plan *plan, const char *capture_path, bool quiet, error_line *error)
{
    (void)plan;
    (void)capture_path;
    (void)quiet;
    return error_set(error, "the demo runs only on Linux; 'ghost sim tour -w FILE' writes a capture too");
}
