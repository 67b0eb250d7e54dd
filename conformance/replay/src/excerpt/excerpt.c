/* Cuts a case from a recording. */
#include "excerpt/builder.h"

#include <inttypes.h>
#include <math.h>

enum {
    NUMBER_OFFSET = 14,
    NOTE_SIZE = 512
};

bool is_absent(const builder *build, ghost_peer_id peer)
{
    for (size_t i = 0; i < build->part->absent_count; i++)
        if (build->part->absent[i] == peer)
            return true;
    return false;
}

int64_t *replaced_of(const builder *build, ghost_peer_id origin)
{
    return &build->replaced[list_rank(&build->game->peers, id, origin) - 1];
}

void add_command(builder *build, ghost_time time, judge_command command)
{
    uint8_t buffer[GHOST_MAX_PAYLOAD] = {0};
    if (build->part->anonymous && command.kind == JUDGE_DO_BROADCAST)
        blank_broadcast(command.data.size, (int64_t)build->test->commands.count, buffer);
    if (build->part->anonymous)
        command.data.data = buffer;
    build->out_of_memory |= !case_add_command(build->test, &(case_command){.time = time, .command = command});
}

void add_note(builder *build, const char *format, ...)
{
    char text[NOTE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    build->out_of_memory |= !case_add_note(build->test, text);
}

static int32_t cell_of(int32_t coordinate, uint32_t size)
{
    return (int32_t)floor((double)coordinate / size);
}

static void find_first_cell(const builder *build, judge_subject *subject)
{
    const recording *game = build->game;
    wire_status_record status;
    uint32_t size = game->parameters.cell_size;
    subject->has_cell = true;
    bool has_status = status_at(game, game->subject, build->begin, &status) && status.has_cell;
    if (has_status)
        subject->cell = status.cell.at;
    list_each(case_command, each, &game->commands) {
        ghost_point at = each->command.point;
        if (each->command.kind != JUDGE_DO_MOVE)
            continue;
        if (each->time >= build->begin && has_status)
            break;
        subject->cell = (ghost_point){cell_of(at.x, size), cell_of(at.y, size), cell_of(at.z, size)};
        has_status = true;
    }
}

static void describe_subject(builder *build)
{
    const recording *game = build->game;
    judge_subject *subject = &build->test->subject;
    build->test->id = game->subject->id;
    subject->address = stand_in_address(game, game->subject->id, 0);
    subject->bootstrap = stand_in_address(game, WIRE_SERVER, 0);
    subject->trust = game->trust;
    subject->game_id = game->id;
    subject->game = game->parameters;
    subject->application = game->parameters.application;
    subject->plays_ghost = game->plays_ghost;
    subject->ghost = game->ghost;
    subject->ghost.metric = 0;
    if (game->parameters.cell_size)
        find_first_cell(build, subject);

    if (!game->sent.count)
        add_note(
            build,
            "Nothing that the peer sent is in the capture: it is taken to have had all that was sent to it, "
            "when that was sent, and to have done nothing.");
    if (!game->game_body.data && is_pipelined(game))
        add_note(build,
                 "No GAME is in the capture: the game is taken to have depth %" PRIu32 ", range %s, "
                 "rejoin_after %" PRIu32 " ms and frames of %.1f ms.",
                 game->parameters.depth, game->parameters.range ? "everywhere" : "0",
                 game->parameters.rejoin_after / 1000, game->parameters.frame_period / 1e3);
    else if (!game->game_body.data)
        add_note(build, "No GAME is in the capture: the game is taken to have the default parameters.");
    if (game->plays_ghost && !game->has_ghost_parameters)
        add_note(
            build,
            "No STATUS of the peer is in the capture: it is taken to have the default threshold, max_wait "
            "and window.");
    if (game->ghost.metric)
        add_note(build,
                 "The peer had a boot metric of its own; the implementation plays with the standard one.");
}

static void plan_join(builder *build)
{
    const recording *game = build->game;
    build->welcomed = game->begin;
    if (game->welcome)
        return;
    packet_writer welcome;
    packet_begin(&welcome, build, game->server, build->welcomed, -1);
    packet_end(&welcome);
    add_note(build, "The WELCOME is not in the capture: one is made up.");
}

static void plan_supplement(builder *build, const supplement *each)
{
    const recording *game = build->game;
    const recorded_peer *origin = find_peer(game, each->origin);
    const recorded_peer *sender =
        find_peer(game, is_absent(build, each->sender) ? each->origin : each->sender);
    packet_writer datagram;
    packet_begin(&datagram, build, sender, each->time,
                 sender == origin && each->kind == SUPPLEMENT_MESSAGE ? (int64_t)each->number : -1);
    if (each->kind == SUPPLEMENT_MESSAGE) {
        const recorded_message *message = find_message(origin, each->number);
        build->made_up_messages += message->made_up;
        packet_add_message(&datagram, origin, message);
    } else {
        packet_add_member(&datagram, origin);
    }
    if (each->kind == SUPPLEMENT_MARK) {
        size_t rank = list_rank(&origin->statuses, time, each->time);
        packet_add_mark(&datagram, origin, rank ? origin->statuses.items[rank - 1].serial + 1 : 1,
                        (wire_mark){game->subject->id, each->is_gap, each->number}, false);
    }
    packet_end(&datagram);
}

static bool is_within(const builder *build, ghost_time time)
{
    return time >= build->begin && time <= build->end;
}

static void plan_supplements(builder *build, bool introductions)
{
    list_each(supplement, each, &build->game->supplements)
        if ((each->kind == SUPPLEMENT_INTRODUCTION) == introductions && is_within(build, each->time) &&
            !is_absent(build, each->origin))
            plan_supplement(build, each);
}

/* What a peer that is left out brought of the others' comes from them instead. */
static void plan_without_carrier(builder *build, const recorded_peer *origin)
{
    list_each(recorded_message, each, &origin->messages)
        if (each->needed && is_within(build, each->supplied) && each->carrier &&
            is_absent(build, each->carrier))
            plan_supplement(build, &(supplement){each->supplied, SUPPLEMENT_MESSAGE, false, origin->id,
                                                 origin->id, (uint32_t)each->number});
}

static void plan_recording(builder *build)
{
    const recording *game = build->game;
    if (game->welcome && !build->warms_up)
        plan_recorded(build, game->server, game->welcome);
    plan_supplements(build, true);
    list_each(peer_slot, slot, &game->peers) {
        const recorded_peer *peer = slot->peer;
        if (is_absent(build, peer->id))
            continue;
        list_each(recorded_datagram, each, &peer->incoming)
            if (each->kind != ARRIVAL_LOST && each != game->welcome && is_within(build, each->arrival))
                plan_recorded(build, peer, each);
        if (is_other(game, peer) && !build->part->lossless)
            plan_outgoing_loss(build, peer);
        if (is_other(game, peer) && build->part->absent_count)
            plan_without_carrier(build, peer);
    }
    plan_supplements(build, false);
    plan_forwardings(build);
    list_each(recorded_datagram, stray, &game->strays)
        if (is_within(build, stray->arrival))
            plan_stray(build, stray);
    list_each(case_command, each, &game->commands) {
        if (!is_within(build, each->time))
            continue;
        add_command(build, each->time, each->command);
        if (!build->out_of_memory)
            build->test->commands.items[build->test->commands.count - 1].is_untimely = each->is_untimely;
    }
    size_t own = 0;
    list_each(recorded_message, each, &game->subject->messages)
        own += each->made_up && is_within(build, each->had_by);
    if (own)
        add_note(build, "The capture lacks %zu of the peer's own messages: the moves in them are made up.",
                 own);
    if (build->made_up_messages)
        add_note(build,
                 "The capture lacks %zu of the messages that the peer had: they are made up to fit their "
                 "neighbours.",
                 build->made_up_messages);
}

static int by_time(const void *left, const void *right)
{
    const planned_packet *a = left;
    const planned_packet *b = right;
    return a->packet.time != b->packet.time ? order_of(a->packet.time, b->packet.time)
                                            : order_of((int64_t)a->order, (int64_t)b->order);
}

static int by_link_and_time(const void *left, const void *right)
{
    const planned_packet *a = left;
    const planned_packet *b = right;
    return a->sender != b->sender ? order_of(a->sender, b->sender) : by_time(left, right);
}

static int by_link_and_number(const void *left, const void *right)
{
    const planned_packet *a = left;
    const planned_packet *b = right;
    if (a->sender != b->sender)
        return order_of(a->sender, b->sender);
    return a->number != b->number ? order_of(a->number, b->number) : order_of(a->rank, b->rank);
}

/* A made-up datagram follows the highest that has arrived on its link. It takes a hole in the numbers if
 * there is one, or else moves the later ones up, so the recorded losses and reordering stay. */
static void number_links(builder *build)
{
    list_sort(&build->packets, by_link_and_time);
    planned_packet highest = {0};
    list_each(planned_packet, each, &build->packets) {
        if (each->sender != highest.sender)
            highest = (planned_packet){.sender = each->sender};
        if (each->number == 0) {
            each->number = highest.number;
            each->rank = ++highest.rank;
        }
        highest.number = max_of(highest.number, each->number);
    }
    list_sort(&build->packets, by_link_and_number);
    planned_packet last = {0};
    int64_t shift = 0;
    list_each(planned_packet, each, &build->packets) {
        if (each->sender != last.sender) {
            last = (planned_packet){.sender = each->sender};
            shift = 0;
        }
        if (each->number < 0)
            continue;
        bool follows_warm_up = build->warms_up && !last.order;
        last.number =
            each->rank || follows_warm_up ? last.number + 1 : max_of(last.number + 1, each->number + shift);
        if (!each->rank) {
            shift = last.number - each->number;
            last.order = 1;
        }
        wire_store_u32((uint8_t *)each->packet.bytes.data + NUMBER_OFFSET,
                       (uint32_t)min_of(last.number, UINT32_MAX));
    }
}

static int conditions_by_time(const void *left, const void *right)
{
    const case_condition *a = left;
    const case_condition *b = right;
    if (a->time != b->time)
        return order_of(a->time, b->time);
    if (a->peer != b->peer)
        return order_of(a->peer, b->peer);
    return a->origin != b->origin ? order_of(a->origin, b->origin) : order_of(a->deaf, b->deaf);
}

static void finish(builder *build)
{
    test_case *test = build->test;
    plan_challenge(build);
    number_links(build);
    list_sort(&build->packets, by_time);
    list_sort(&test->conditions, conditions_by_time);
    test->elapsed = build->welcomed - JOIN_TIME;
    test->end = build->end - test->elapsed;
    list_each(planned_packet, each, &build->packets) {
        case_packet *added = list_add(&test->packets);
        build->out_of_memory |= !added;
        if (!added)
            return;
        *added = each->packet;
        added->time -= test->elapsed;
    }
    list_each(case_command, each, &test->commands)
        each->time -= test->elapsed;
    list_each(case_condition, each, &test->conditions)
        each->time -= test->elapsed;
    case_derive_needs(test);
}

bool recording_make_case(const recording *game, const excerpt *part, test_case *test, ghost_time *begin,
                         error_line *error)
{
    case_init(test);
    builder build = {.game = game, .part = part, .test = test, .begin = game->begin};
    build.end = part->until ? max_of(min_of(part->until, game->end), game->begin) : game->end;
    ghost_time reachable = warm_up_find_begin(game, part->from);
    build.warms_up = !game->has_join || reachable <= part->from;
    if (build.warms_up && reachable > build.end)
        return error_set(error, "the capture shows too little of peer %u to tell what state it is in",
                         game->subject->id);
    *begin = build.begin = build.warms_up ? reachable : game->begin;
    build.replaced = calloc(game->peers.count, sizeof *build.replaced);
    if (!build.replaced)
        return error_set(error, "out of memory");
    describe_subject(&build);
    (build.warms_up ? warm_up_plan : plan_join)(&build);
    plan_recording(&build);
    finish(&build);
    free(build.replaced);
    free(build.packets.items);
    return !build.out_of_memory || error_set(error, "out of memory");
}
