/* ghost-adapter is `ghost adapter` alone. It is small, so a mutant of the library links into it quickly. */
#include "adapter/adapter.h"
#include "support/signals.h"

int main(int argc, char **argv)
{
    signals_ignore_broken_output();
    return adapter_command(argc, argv);
}
