#include "commands.h"
#include "judge/requirements.h"
#include "support/options.h"

#include <stdio.h>

int explain_command(int argc, char **argv)
{
    static const command_spec spec = {.name = "ghost-conform explain",
                                      .operands = "ID",
                                      .summary = "Shows what a requirement says.",
                                      .min_operands = 1,
                                      .max_operands = 1};
    command_arguments arguments;
    if (!options_parse(&spec, argc, argv, &arguments))
        return arguments.exit_status;
    requirement_id id;
    if (!requirement_find(arguments.operands[0], &id))
        return error_reportf(spec.name, "there is no requirement '%s'", arguments.operands[0]);
    const requirement *found = &requirements[id];
    printf("%s %s (level %s; spec/%s, %s)\n%s\n", found->id, found->strength, found->level, found->page,
           found->section, found->text);
    return CONFORM_CLEAN;
}
