#include "adapter/adapter.h"
#include "hosting/names.h"
#include "support/address.h"
#include "support/options.h"
#include "support/socket.h"

#include <unistd.h>

static int connect_to(const ghost_address *runner, error_line *error)
{
    int connection = socket_connect(runner, SOCKET_TCP);
    char text[ADDRESS_TEXT_SIZE];
    if (connection < 0)
        error_set_errno(error, "cannot connect to %s", address_format(runner, text));
    return connection;
}

int adapter_command(int argc, char **argv)
{
    int policy = GHOST_POLICY_SCORED;
    ghost_address runner;
    bool over_tcp = false;
    const option_spec options[] = {
        {"policy", 0, "NAME",
         "how signals are selected: scored (default), or naive, which cannot drain a backlog",
         .choice = &policy, .choices = policy_names},
        {"connect", 0, "HOST:PORT", "talk over TCP to a runner that was started with --listen",
         .address = &runner, .given = &over_tcp},
        {0},
    };
    const command_spec spec = {
        .name = "ghost adapter",
        .summary = "Puts the reference behind the adapter protocol: one line of JSON out for each line in.",
        .options = options,
        .epilogue = "Example:\n  ghost-conform run -- ghost adapter"};
    command_arguments arguments;
    if (!options_parse(&spec, argc, argv, &arguments))
        return arguments.exit_status;

    error_line error;
    int input = over_tcp ? connect_to(&runner, &error) : STDIN_FILENO;
    if (input < 0)
        return error_report(spec.name, &error);
    adapter *self = adapter_create((ghost_policy)policy, true);
    bool served = self ? adapter_serve(self, input, over_tcp ? input : STDOUT_FILENO, &error)
                       : error_set(&error, "out of memory");
    adapter_destroy(self);
    if (over_tcp)
        descriptor_close(&input);
    return served ? 0 : error_report(spec.name, &error);
}
