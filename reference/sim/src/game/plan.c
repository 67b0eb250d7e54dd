#include "sim/game/plan.h"

#include "wire/ghost_message.h"

#include <stdlib.h>
#include <string.h>

enum {
    DEFAULT_DURATION_US = 10000000,
    DEFAULT_WORLD = 50,
    MAX_ACTIONS = 16384,
    MAX_FRAMES = 5000000,
    MAX_REPEATS = 16,
    MAX_SEEDS = 1000000,
    MAX_TEAM = 33
};

const char *const sim_cheat_names[] = {"never",    "look-ahead", "change-reveal", "abandon", "copy",
                                       "teleport", "race",       "withhold",      NULL};
const char *const sim_mode_names[] = {"i3p", "ghost", "fixed", "plain-as", NULL};
const char *const sim_trust_names[] = {"open", "keyed", "signed", NULL};
const char *const sim_preset_names[] = {"none", "lan", "internet", NULL};

static bool read_time(sim_line *line, uint32_t min, uint32_t max, uint32_t *value)
{
    uint64_t us;
    if (!sim_read_duration(line, min, &us))
        return false;
    *value = (uint32_t)us;
    return us <= max || sim_line_fail(line, "this time may be at most %g s", max / 1e6);
}

static bool read_count(sim_line *line, uint32_t min, uint32_t max, uint32_t *value)
{
    uint64_t count = 0;
    bool read = sim_read_unsigned(line, min, max, &count);
    *value = (uint32_t)count;
    return read;
}

static bool is_time(const wire_game_field *field)
{
    static const char *const endings[] = {"deadline", "timeout", "period", "stall",
                                          "stale",    "lead",    "after",  "threshold"};
    for (size_t i = 0; i < sizeof endings / sizeof *endings; i++)
        if (strstr(field->name, endings[i]))
            return true;
    return false;
}

static bool read_game_field(sim_line *line, sim_plan *plan)
{
    const char *names[WIRE_GAME_FIELDS + 1] = {0};
    for (size_t i = 0; i < WIRE_GAME_FIELDS; i++)
        names[i] = ghost_wire_game_fields[i].name;
    int index = 0;
    if (!sim_read_choice(line, names, &index))
        return false;
    const wire_game_field *field = &ghost_wire_game_fields[index];
    uint32_t value = 0;
    bool read;
    if (field->offset == offsetof(ghost_game, mode)) {
        read = sim_read_choice(line, sim_mode_names, &index);
        value = (uint32_t)index;
    } else if (field->offset == offsetof(ghost_game, range) && sim_accept(line, "everywhere")) {
        read = true;
        value = GHOST_EVERYWHERE;
    } else if (field->offset == offsetof(ghost_game, rejoin_after) && sim_accept(line, "never")) {
        read = true;
    } else {
        read = (is_time(field) ? read_time : read_count)(line, field->min, field->max, &value);
    }
    ghost_wire_game_set(&plan->game, field, value);
    plan->given_fields |= 1U << (field - ghost_wire_game_fields);
    plan->has_boot_radius |= field->offset == offsetof(ghost_game, boot_radius);
    return read;
}

static bool world_fits(sim_line *line, const sim_plan *plan)
{
    return plan->world * plan->game.radius <= WIRE_MAX_COORDINATE ||
           sim_line_fail(line, "the world times the radius may be at most %d", WIRE_MAX_COORDINATE);
}

static bool read_game(sim_line *line, void *target)
{
    sim_plan *plan = target;
    do {
        if (!read_game_field(line, plan))
            return false;
    } while (!sim_line_ended(line));
    if (!plan->has_boot_radius)
        plan->game.boot_radius = 2 * plan->game.radius;
    if (plan->game.boot_radius < plan->game.radius)
        return sim_line_fail(line, "boot_radius must be at least the radius");
    return world_fits(line, plan);
}

static void set_preset(sim_plan *plan, ghost_preset preset)
{
    ghost_game before = plan->game;
    ghost_game_set_preset(&plan->game, preset);
    for (size_t i = 0; i < WIRE_GAME_FIELDS; i++) {
        const wire_game_field *field = &ghost_wire_game_fields[i];
        if (plan->given_fields >> i & 1)
            ghost_wire_game_set(&plan->game, field, ghost_wire_game_get(&before, field));
    }
}

static bool read_preset(sim_line *line, void *target)
{
    int index = 0;
    bool read = sim_read_choice(line, sim_preset_names, &index);
    set_preset(target, (ghost_preset)index);
    return read;
}

static bool read_move(sim_line *line, void *target)
{
    return read_count(line, sizeof(uint32_t), GHOST_MAX_MOVE_DATA, &((sim_plan *)target)->move_size) &&
           sim_expect(line, "bytes");
}

static bool read_trust(sim_line *line, void *target)
{
    int index = 0;
    bool read = sim_read_choice(line, sim_trust_names, &index);
    ((sim_plan *)target)->trust = (ghost_trust)index;
    return read;
}

static bool read_world(sim_line *line, void *target)
{
    sim_plan *plan = target;
    return sim_read_unsigned(line, 2, WIRE_MAX_COORDINATE, &plan->world) && world_fits(line, plan);
}

static bool read_speed(sim_line *line, void *target)
{
    return sim_read_share(line, &((sim_plan *)target)->speed);
}

static bool read_frames(sim_line *line, void *target)
{
    return sim_read_unsigned(line, 1, MAX_FRAMES, &((sim_plan *)target)->frames);
}

static bool read_seeds(sim_line *line, void *target)
{
    return sim_read_unsigned(line, 1, MAX_SEEDS, &((sim_plan *)target)->seeds);
}

static bool read_measure(sim_line *line, void *target)
{
    return sim_expect(line, "last") && sim_read_share(line, &((sim_plan *)target)->measured);
}

static bool read_settle(sim_line *line, void *target)
{
    return sim_read_duration(line, 1000000, &((sim_plan *)target)->settle_us);
}

static bool make_hosts(sim_plan *plan)
{
    if (plan->hosts)
        return true;
    ghost_i3p_settings defaults;
    ghost_i3p_settings_init(&defaults);
    plan->hosts = calloc(plan->scenario.peers + 1, sizeof *plan->hosts);
    for (unsigned node = 0; plan->hosts && node <= plan->scenario.peers; node++) {
        plan->hosts[node] =
            (sim_host_plan){.max_repeats = defaults.max_repeats, .relaying = true, .urgent_repeats = true};
        ghost_settings_init(&plan->hosts[node].ghost);
    }
    return plan->hosts;
}

static bool read_switch(sim_line *line, bool *value)
{
    static const char *const states[] = {"off", "on", NULL};
    int state = 0;
    bool read = sim_read_choice(line, states, &state);
    *value = state;
    return read;
}

static bool read_setting(sim_line *line, sim_host_plan *host)
{
    static const char *const policies[] = {"scored", "naive", NULL};
    if (sim_accept(line, "threshold")) {
        host->ghost.keep_threshold = true;
        return read_time(line, 1, WIRE_MAX_DELAY, &host->ghost.threshold);
    }
    if (sim_accept(line, "reveal_wait"))
        return read_time(line, 1, WIRE_MAX_REVEAL_WAIT, &host->ghost.reveal_wait);
    if (sim_accept(line, "max_wait"))
        return read_time(line, 1, WIRE_MAX_DELAY, &host->ghost.max_wait);
    if (sim_accept(line, "window"))
        return read_count(line, 1, UINT8_MAX, &host->ghost.window);
    if (sim_accept(line, "max_repeats"))
        return read_count(line, 0, MAX_REPEATS, &host->max_repeats);
    if (sim_accept(line, "relaying"))
        return read_switch(line, &host->relaying);
    if (sim_accept(line, "urgent_repeats"))
        return read_switch(line, &host->urgent_repeats);
    if (!sim_accept(line, "policy"))
        return sim_line_expected(
            line,
            "threshold, max_wait, reveal_wait, window, policy, max_repeats, relaying or urgent_repeats");
    int policy = 0;
    bool read = sim_read_choice(line, policies, &policy);
    host->policy = (ghost_policy)policy;
    return read;
}

static bool read_set(sim_line *line, void *target)
{
    sim_plan *plan = target;
    sim_node_set peers;
    if (!sim_read_peers(line, &peers))
        return false;
    if (!make_hosts(plan))
        return sim_line_fail(line, "out of memory");
    words settings = line->words;
    for (unsigned node = 1; node <= plan->scenario.peers; node++) {
        if (!sim_set_has(&peers, node))
            continue;
        line->words = words_copy(&settings);
        do {
            if (!read_setting(line, &plan->hosts[node]))
                return false;
        } while (!sim_line_ended(line));
    }
    return true;
}

static bool add_action(sim_line *line, sim_plan *plan, sim_action *action)
{
    if (plan->action_count == MAX_ACTIONS)
        return sim_line_fail(line, "a scenario may have at most %d actions", MAX_ACTIONS);
    size_t index = plan->action_count;
    if ((index & (index - 1)) == 0) { /* full at each power of two */
        sim_action *actions = realloc(plan->actions, (index ? 2 * index : 1) * sizeof *actions);
        if (!actions)
            return sim_line_fail(line, "out of memory");
        plan->actions = actions;
    }
    action->start_us = line->start_us;
    action->end_us = line->end_us;
    for (; index && plan->actions[index - 1].start_us > action->start_us; index--)
        plan->actions[index] = plan->actions[index - 1];
    plan->actions[index] = *action;
    plan->action_count++;
    return true;
}

static bool read_action(sim_line *line, void *target)
{
    static const char *const names[] = {"join", "leave",   "crash", "restart", "pause", "pace",
                                        "team", "disband", "cheat", "freeze",  "hoard"};
    sim_action action = {0};
    while (strcmp(names[action.kind], line->directive->name) != 0)
        action.kind++;
    if (!(action.kind == SIM_CRASH ? sim_read_nodes : sim_read_peers)(line, &action.nodes))
        return false;
    unsigned count = 0;
    for (unsigned node = 1; node <= line->scenario->peers; node++)
        count += sim_set_has(&action.nodes, node);
    if (action.kind == SIM_TEAM && (count < 2 || count > MAX_TEAM))
        return sim_line_fail(line, "a team has 2 to %d peers", MAX_TEAM);
    if (action.kind == SIM_PACE && !sim_read_duration(line, 1000, &action.pace_us))
        return false;
    int cheat = SIM_HONEST;
    if (action.kind == SIM_CHEAT && !sim_read_choice(line, sim_cheat_names, &cheat))
        return false;
    action.cheat = (sim_cheat)cheat;
    return add_action(line, target, &action);
}

static const sim_directive game_directives[] = {
    {"game", "game FIELD VALUE...", 0, read_game},
    {"preset", "preset lan|internet", SIM_ONCE, read_preset},
    {"move", "move N bytes", SIM_ONCE, read_move},
    {"trust", "trust open|keyed|signed", SIM_ONCE, read_trust},
    {"world", "world RADII", SIM_ONCE, read_world},
    {"speed", "speed N%", SIM_ONCE, read_speed},
    {"frames", "frames N", SIM_ONCE, read_frames},
    {"seeds", "seeds N", SIM_ONCE, read_seeds},
    {"measure", "measure last N%", SIM_ONCE, read_measure},
    {"settle", "settle TIME", SIM_ONCE, read_settle},
    {"set", "set PEERS SETTING VALUE...", 0, read_set},
    {"join", "join PEERS", SIM_AT, read_action},
    {"leave", "leave PEERS", SIM_AT, read_action},
    {"crash", "crash PEERS|server", SIM_AT, read_action},
    {"restart", "restart PEERS", SIM_AT, read_action},
    {"pause", "pause PEERS", SIM_AT_FOR, read_action},
    {"pace", "pace PEERS TIME", SIM_AT_FOR, read_action},
    {"team", "team PEERS", SIM_AT, read_action},
    {"disband", "disband PEERS", SIM_AT, read_action},
    {"cheat", "cheat PEERS KIND", SIM_AT, read_action},
    {"freeze", "freeze PEERS", SIM_AT_FOR, read_action},
    {"hoard", "hoard PEERS", SIM_AT_FOR, read_action},
    {0},
};

/* Reads `text`, or with none loads `source`. */
static bool read_plan(sim_plan *plan, const char *source, const char *text, error_line *error)
{
    *plan = (sim_plan){
        .world = DEFAULT_WORLD, .speed = 1, .seeds = 1, .measured = 1, .move_size = sizeof(uint32_t)};
    ghost_game_init(&plan->game);
    const sim_extension extensions[] = {
        {game_directives, plan}, {sim_broadcast_directives, &plan->chat}, {0}};
    bool read = text ? sim_scenario_parse(&plan->scenario, source, text, strlen(text), extensions, error)
                     : sim_scenario_load(&plan->scenario, source, extensions, error);
    if (read && !make_hosts(plan))
        read = error_set(error, "out of memory");
    if (read && plan->chat.size > GHOST_MAX_PAYLOAD)
        read = error_set(error, "%s: a broadcast has at most %d bytes", source, GHOST_MAX_PAYLOAD);
    if (read && plan->frames && plan->game.mode == GHOST_MODE_I3P)
        read = error_set(error, "%s: a game of I3P alone has no frames; give a duration", source);
    for (size_t i = 0; read && i < plan->action_count; i++)
        if (plan->actions[i].kind == SIM_HOARD && plan->trust == GHOST_TRUST_SIGNED)
            read = error_set(error, "%s: hoard needs an open or keyed game", source);
    if (read && !plan->frames && !plan->scenario.duration_us)
        plan->scenario.duration_us = DEFAULT_DURATION_US;
    if (read && plan->action_count && plan->scenario.duration_us &&
        plan->actions[plan->action_count - 1].start_us > plan->scenario.duration_us)
        read = error_set(error, "%s: an action comes after the default duration; give a longer one", source);
    if (!read)
        sim_plan_free(plan);
    return read;
}

bool sim_plan_parse(sim_plan *plan, const char *name, const char *text, error_line *error)
{
    return read_plan(plan, name, text, error);
}

bool sim_is_random(const char *source)
{
    return strcmp(source, SIM_RANDOM) == 0 || strcmp(source, SIM_RANDOM_CHEAT) == 0;
}

bool sim_plan_load(sim_plan *plan, const char *source, uint64_t seed, error_line *error)
{
    return sim_plan_load_preset(plan, source, seed, GHOST_PRESET_NONE, error);
}

bool sim_plan_load_preset(sim_plan *plan, const char *source, uint64_t seed, ghost_preset preset,
                          error_line *error)
{
    if (!sim_is_random(source)) {
        bool read = read_plan(plan, source, NULL, error);
        if (read && preset)
            set_preset(plan, preset);
        return read;
    }
    char text[SIM_RANDOM_TEXT_SIZE];
    sim_random_scenario(seed, strcmp(source, SIM_RANDOM_CHEAT) == 0, text);
    if (preset)
        sim_random_pipeline(seed, preset, text);
    bool read = read_plan(plan, source, text, error);
    plan->is_drawn = read;
    return read;
}

void sim_plan_free(sim_plan *plan)
{
    sim_scenario_free(&plan->scenario);
    free(plan->hosts);
    free(plan->actions);
    *plan = (sim_plan){0};
}

uint64_t sim_plan_nominal_us(const sim_plan *plan)
{
    uint64_t frames_us = plan->frames * plan->game.frame_period;
    uint64_t duration_us = plan->scenario.duration_us;
    return frames_us && (!duration_us || frames_us < duration_us) ? frames_us : duration_us;
}
