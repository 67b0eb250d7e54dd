/* ghost-conform interop: hosts a game for a client that has no adapter, and judges its traffic. */
#include "interop/interop.h"
#include "check/result.h"
#include "commands.h"
#include "hosting/game_options.h"
#include "support/address.h"
#include "support/output.h"
#include "support/signals.h"
#include "support/system.h"

#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

static const char program[] = "ghost-conform interop";

enum {
    DEFAULT_WAIT = 30000000,
    DEFAULT_PATIENCE = 15000000,
    MOST_OPTIONS = 16 + GAME_OPTION_COUNT
};

typedef struct interop_run {
    interop_settings settings;
    trust_options trust;
    game_options game;
    int64_t port;
    bool has_port, has_address, has_wait, shows_table;
    const char *write, *json;
    option_list required, checked;
    bool is_required[SCENE_COUNT];
    /* In place of the files that were not asked for. */
    char capture[PATH_MAX], key_log[PATH_MAX];
} interop_run;

static bool make_temporary(char path[PATH_MAX], const char *suffix, error_line *error)
{
    snprintf(path, PATH_MAX, "%s/ghost-interop-XXXXXX%s", system_temporary_folder(), suffix);
    int file = mkstemps(path, (int)strlen(suffix));
    if (file >= 0)
        return close(file) == 0;
    error_set_errno(error, "cannot make %s", path);
    path[0] = '\0';
    return false;
}

/* What is not a scene is for `check`. */
static bool sort_requirements(interop_run *run, error_line *error)
{
    for (size_t i = 0; i < run->required.count; i++) {
        const char *name = run->required.items[i];
        bool is_scene = false;
        for (interop_scene scene = 0; scene < SCENE_COUNT; scene++) {
            bool matches = strcmp(name, "scenes") == 0 || strcmp(name, interop_scene_name(scene)) == 0;
            run->is_required[scene] |= matches;
            is_scene |= matches;
        }
        if (!is_scene && !check_can_require(name, error))
            return error_set(error, "%s, nor a scene", error->text);
        if (!is_scene)
            run->checked.items[run->checked.count++] = name;
    }
    return true;
}

static bool prepare(interop_run *run, const command_arguments *arguments, error_line *error)
{
    interop_settings *settings = &run->settings;
    if (run->has_port && run->has_address)
        return error_set(error, "give --port or --listen, and not both");
    if (!run->has_address)
        settings->address = address_from_ipv4(0x7f000001, (uint16_t)run->port);
    if (run->write && (strcmp(run->write, "-") == 0 || (run->json && strcmp(run->write, run->json) == 0)))
        return error_set(error, "--write needs a file of its own");
    settings->command = arguments->command_count ? arguments->command : NULL;
    settings->wait = run->has_wait || !settings->command ? settings->wait : DEFAULT_WAIT;
    settings->trust = &run->trust;
    settings->capture_path = run->write ? run->write : run->capture;
    settings->out = run->json && strcmp(run->json, "-") == 0 ? stderr : stdout;
    if (!sort_requirements(run, error) || !game_options_apply(&run->game, &settings->game, error))
        return false;
    if (run->trust.key_path && !run->trust.log_path) {
        if (!make_temporary(run->key_log, ".keys", error))
            return false;
        run->trust.log_path = run->key_log;
    }
    return trust_options_load(&run->trust, error) &&
           (run->write || make_temporary(run->capture, ".pcapng", error));
}

static int judge_client(const interop_run *run, const interop_outcome *outcome)
{
    json_t *scenes = json_array();
    size_t unmet_count = 0;
    error_line unmet[SCENE_COUNT];
    for (interop_scene scene = 0; scene < SCENE_COUNT; scene++) {
        const char *why_not = outcome->scenes[scene].why_not;
        json_array_append_new(scenes, json_pack("{ss ss sb ss?}", "name", interop_scene_name(scene), "goal",
                                                interop_scene_goal(scene), "exercised", !why_not, "why_not",
                                                why_not));
        if (why_not && run->is_required[scene])
            error_set(&unmet[unmet_count++], "scene %s is required, and was not exercised: %s",
                      interop_scene_name(scene), why_not);
    }
    error_line failure = {""};
    if (*outcome->trouble.text)
        error_set(&failure, "%s, so the rest was not judged", outcome->trouble.text);
    else if (outcome->is_cut_short)
        error_set(&failure, "the client %s", outcome->how.text);
    else if (!outcome->scenes[SCENE_JOIN].is_exercised)
        error_set(&failure, "too little was judged: %s", outcome->scenes[SCENE_JOIN].why_not);
    /* Ctrl-C has ended the game, and is not to end the judging of it too. */
    signals_forget_stop();
    json_t *extra = json_pack("{si so}", "client", outcome->client, "scenes", scenes);
    int status = check_on_behalf(&(check_request){.program = program,
                                                  .path = run->settings.capture_path,
                                                  .key_log = run->trust.log_path,
                                                  .json_path = run->json,
                                                  .peer = outcome->client,
                                                  .required = &run->checked,
                                                  .shows_table = run->shows_table,
                                                  .unmet = unmet,
                                                  .unmet_count = unmet_count,
                                                  .failure = *failure.text ? &failure : NULL,
                                                  .extra = extra});
    json_decref(extra);
    return status;
}

static int host_and_judge(interop_run *run, const command_arguments *arguments)
{
    error_line error;
    interop_outcome outcome = {0};
    bool played = prepare(run, arguments, &error) && interop_host(&run->settings, &outcome, &error);
    played = trust_options_finish(&run->trust, played, &error);
    int status = played ? judge_client(run, &outcome) : error_report(program, &error);
    if (*run->key_log)
        unlink(run->key_log);
    if (*run->capture && played && status != CONFORM_CLEAN)
        fprintf(run->settings.out, "The capture is kept in %s\n", run->capture);
    else if (*run->capture && unlink(run->capture) == 0 && played)
        fputs("The capture is not kept; --write keeps it.\n", run->settings.out);
    return status;
}

int interop_command(int argc, char **argv)
{
    interop_run run = {.port = GHOST_DEFAULT_PORT, .settings.patience = DEFAULT_PATIENCE};
    option_spec table[MOST_OPTIONS] = {
        {"port", 'p', "PORT", "the server's port on 127.0.0.1; 0 for any (default 27474)",
         .integer = &run.port, .max = UINT16_MAX, .given = &run.has_port},
        {"listen", 0, "HOST:PORT", "host on this address instead, for a client on another machine",
         .address = &run.settings.address, .given = &run.has_address},
        {"wait", 0, "TIME",
         "how long the client may take to join (default: 30s with a COMMAND, else for ever)",
         .duration_us = &run.settings.wait, .given = &run.has_wait},
        {"patience", 0, "TIME", "how long each scene may take (default 15s)",
         .duration_us = &run.settings.patience, .min = 1e5, .max = 6e8},
        {"require", 0, "WHAT",
         "also fail unless a level, a requirement, a scene or all 'scenes' came to be judged; may be "
         "repeated",
         .list = &run.required},
        {"write", 'w', "FILE", "keep the game as pcapng", .text = &run.write, .output = OUTPUT_REPLACED},
        {"json", 0, "FILE", "write the report as JSON; - for standard output", .text = &run.json,
         .output = OUTPUT_REPLACED},
        {"table", 't', NULL, "print each requirement's outcome", .flag = &run.shows_table},
        TRUST_OPTIONS(run.trust),
    };
    option_spec *rest = table;
    while (rest->name)
        rest++;
    game_options_describe(&run.game, rest);
    const command_spec spec = {
        .name = program,
        .summary =
            "Hosts a server and bots for an unmodified client, provokes forwarding, boots and respawns, and\n"
            "judges its traffic.",
        .options = table,
        .takes_command = true,
        .epilogue = "COMMAND, if given, starts the client. {server} in it, and GHOST_BOOTSTRAP in its "
                    "environment, are the\n"
                    "server's address. The client must keep making moves.\n\n"
                    "Exit status: 0 no violation, 1 a violation or an unmet --require, 2 a wrong call, or a "
                    "client that never\n"
                    "joined or that crashed.\n\n"
                    "Example: ghost-conform interop --require scenes -- ghost play --headless {server}"};
    command_arguments arguments;
    return options_parse(&spec, argc, argv, &arguments) ? host_and_judge(&run, &arguments)
                                                        : arguments.exit_status;
}
