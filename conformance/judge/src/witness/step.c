#include "engine.h"

void witness_release(judge *engine)
{
    (void)engine;
}
