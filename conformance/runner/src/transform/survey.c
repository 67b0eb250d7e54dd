/* Finds the values that a case uses, when it is decided, and which transformations would change its sense. */
#include "case/pattern.h"
#include "support/address.h"
#include "transform/mapping.h"

enum {
    NUDGE = 500,
    FIRST_FRAME_WAIT = 1000000, /* RESPAWN-4 */
    MOST_SIGNATURES = 100,
    MOST_CERTIFICATES = 8 /* that one WELCOME surely holds */
};

static int by_start(const void *a, const void *b)
{
    return order_of(((const case_expectation *)a)->from, ((const case_expectation *)b)->from);
}

/* An instant ends the timer that led to it, and a window starts one. The crossing falls inside either. */
static void find_moments(mapping *map)
{
    const test_case *plain = map->plain;
    LIST(case_expectation) timed = {0};
    list_each(const case_expectation, each, &plain->expectations) {
        case_expectation *added = each->from && !each->pattern->is_precondition ? list_add(&timed) : NULL;
        if (added)
            *added = *each;
    }
    if (timed.items)
        list_sort(&timed, by_start);
    for (size_t i = 0; i < MOMENT_COUNT; i++) {
        const case_expectation *chosen = timed.items ? &timed.items[i * (timed.count - 1) / 2] : NULL;
        map->moments[i] = chosen ? chosen->from : plain->end * (ghost_time)(i + 1) / (MOMENT_COUNT + 1);
        map->crossings[i] = map->moments[i] + (chosen && chosen->until == chosen->from ? -NUDGE : NUDGE);
    }
    free(timed.items);
}

/* The frame limit does not keep step with game time, so a case that comes up to it stays where it is. */
static void check_frame_limit(mapping *map)
{
    const judge_subject *subject = &map->plain->subject;
    if (!subject->plays_ghost || (int64_t)map->reach * subject->game.frame_period <=
                                     map->elapsed + map->now + subject->game.clock_lead)
        return;
    mapping_bar(map, ASPECT_FRAMES, "its frames come up to the frame limit");
    mapping_bar(map, ASPECT_TIME, "its frames come up to the frame limit");
}

static void survey_command(mapping *map, const case_command *timed)
{
    const judge_command *command = &timed->command;
    map->now = timed->time;
    map_set(map, &command->peers);
    map_frame(map, command->frame);
    if (command->kind == JUDGE_DO_CELL)
        map_cell(map, command->point);
    if (command->kind != JUDGE_DO_MOVE)
        return;
    map_position(map, command->point);
    map->first_move = min_of(map->first_move, timed->time);
    map->reach += !mapping_frames_follow_time(map);
}

static void survey_timeline(mapping *map)
{
    const test_case *plain = map->plain;
    for (size_t packets = 0, commands = 0;
         packets < plain->packets.count || commands < plain->commands.count;) {
        if (packets == plain->packets.count ||
            (commands < plain->commands.count &&
             plain->commands.items[commands].time < plain->packets.items[packets].time)) {
            survey_command(map, &plain->commands.items[commands++]);
        } else {
            const case_packet *packet = &plain->packets.items[packets++];
            uint8_t buffer[CASE_MAX_DATAGRAM];
            case_packet unused;
            map->now = packet->time;
            if (!address_equal(&packet->source, &plain->subject.address))
                map_packet(map, packet, &unused, buffer);
        }
        check_frame_limit(map);
    }
}

static void survey_company(mapping *map)
{
    const test_case *plain = map->plain;
    if (plain->subject.game.cell_size)
        map->no_company = "it has cells, in which a bystander would need a place";
    if (map->peer_count > GHOST_MAX_MEMBERS) {
        map->no_company = "its game is full";
        mapping_bar(map, ASPECT_ROSTER, map->no_company);
    }
    if (!map->welcomes)
        map->no_company = "it has no WELCOME";
    if (!map->welcomes || plain->subject.trust == GHOST_TRUST_SIGNED) {
        mapping_bar(map, ASPECT_ROSTER, "it has no WELCOME, or a signed one");
        mapping_bar(map, ASPECT_BYSTANDERS, "it has no WELCOME, or a signed one");
    }
    mapping_bar(map, ASPECT_BYSTANDERS, map->no_company);
    if (!map->hears_peers)
        mapping_bar(map, ASPECT_BYSTANDERS, "it hears from no peer");
    if (map->first_move == GHOST_NEVER)
        return;
    bool needs_starter = !mapping_frames_follow_time(map);
    mapping_bar(map, ASPECT_FRAMES, needs_starter ? map->no_company : NULL);
    if (needs_starter && map->first_move <= map->last_welcome)
        mapping_bar(map, ASPECT_FRAMES, "its first move does not follow its last WELCOME");
    if (map->first_move - FIRST_FRAME_WAIT < map->last_welcome)
        mapping_bar(map, ASPECT_BYSTANDERS, "a silent member would put off its first frame");
}

static void survey_trust(mapping *map)
{
    static const char *const about_relayed_rows[] = {"MATRIX-4", "MATRIX-5", "MATRIX-6"};
    const test_case *plain = map->plain;
    if (plain->subject.trust != GHOST_TRUST_OPEN)
        mapping_bar(map, ASPECT_TRUST, "it has its own trust mode");
    bool needs_rows = map->rows_tell_more && map->watches_sending;
    for (size_t i = 0; i < sizeof about_relayed_rows / sizeof *about_relayed_rows; i++) {
        requirement_id id;
        needs_rows |= requirement_find(about_relayed_rows[i], &id) && case_tests(plain, id);
    }
    if (needs_rows)
        map->not_signed = "it may turn on relayed rows, which a signed game ignores";
    if (map->signatures + plain->commands.count > MOST_SIGNATURES || map->peer_count > MOST_CERTIFICATES ||
        (plain->subject.is_server && map->address_count > MOST_CERTIFICATES))
        map->not_signed = "it has too many messages or peers to sign for";
}

static void tie_frames_to_time(mapping *map)
{
    const test_case *plain = map->plain;
    ghost_time period = plain->subject.game.frame_period;
    if (map->elapsed < period)
        mapping_bar(map, ASPECT_FRAMES, "its game is younger than one frame");
    map->reach = (uint64_t)max_of((int64_t)map->reach, (map->elapsed + plain->end) / period);
    mapping_bar(map, ASPECT_TIME, map->barred[ASPECT_FRAMES]);
    mapping_bar(map, ASPECT_FRAMES, map->barred[ASPECT_TIME]);
}

static void survey_subject(mapping *map)
{
    const judge_subject *subject = &map->plain->subject;
    if (subject->is_server) {
        mapping_bar(map, ASPECT_IDS, "a server chooses the ids");
        mapping_bar(map, ASPECT_TIME, "a server's game time starts at 0");
    }
    if (!map->frames.highest && map->first_move == GHOST_NEVER)
        mapping_bar(map, ASPECT_FRAMES, "it has no frames");
    if (!subject->plays_ghost)
        mapping_bar(map, ASPECT_SCALE, "it has no radius");
    for (case_aspect aspect = ASPECT_SCALE; aspect <= ASPECT_ORIGIN && !map->has_points; aspect++)
        mapping_bar(map, aspect, "it has no positions or cells");
}

void mapping_survey(mapping *map, const test_case *plain)
{
    *map = (mapping){.plain = plain,
                     .surveying = true,
                     .elapsed = plain->elapsed,
                     .last_welcome = GHOST_NEVER,
                     .first_move = GHOST_NEVER,
                     .scale = 1,
                     .trust = plain->subject.trust};
    for (case_aspect aspect = 0; aspect < ASPECT_COUNT; aspect++)
        mapping_bar(map, aspect, plain->kept[aspect]);
    find_moments(map);
    map_id(map, WIRE_SERVER);
    map_id(map, plain->id);
    map_address(map, &plain->subject.address);
    map_address(map, &plain->subject.bootstrap);
    if (plain->subject.has_cell)
        map_cell(map, plain->subject.cell);
    list_each(const case_condition, each, &plain->conditions) {
        map_id(map, each->peer);
        map_id(map, each->origin);
    }
    survey_timeline(map);
    /* The first opening publishes the profiles, so a sample that spans the crossing shows in it. */
    if (map->last_echo && map->first_move != GHOST_NEVER)
        map->crossings[MOMENT_FIRST] = map->last_echo - NUDGE;
    arena scratch = {0};
    list_each(const case_expectation, each, &plain->expectations) {
        case_expectation unused;
        map->now = each->from;
        if (!map_expectation(map, each, &unused, &scratch))
            mapping_bar_contents(map, "memory ran out");
    }
    arena_free(&scratch);
    if (mapping_frames_follow_time(map))
        tie_frames_to_time(map);
    survey_subject(map);
    survey_company(map);
    survey_trust(map);
    map->surveying = false;
}
