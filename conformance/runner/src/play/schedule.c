/* Takes a case from its start to its end: what is due when, and who is told of it. */
#include "case/lines.h"
#include "common/minmax.h"
#include "play/player.h"
#include "support/address.h"
#include "support/clock.h"
#include "support/parse.h"
#include "support/signals.h"

#include <stdlib.h>

enum {
    JOIN_PATIENCE = 2000000,
    ANSWER_PATIENCE = 200000,
    REVEAL_PATIENCE = 1000000,
    REAL_TIME_STEP = 2000,
    SHORTEST_MEAN_STEP = 100,
    SPARE_STEPS = 20000
};

typedef struct held_packet {
    const case_packet *packet;
    remote_peer *sender;
    uint32_t frame; /* that the tested peer must have opened */
} held_packet;

typedef struct schedule {
    player *game;
    ghost_time origin; /* time 0 on the implementation's clock; in real time, on the system's */
    ghost_time deadline, wake;
    size_t next_packet, next_condition;
    size_t next_move, next_other; /* commands: a move that has to wait holds up only later moves */
    bool move_outstanding;        /* until it advances, or in a pipelined game until it is opened */
    int64_t in_flight;
    uint64_t steps, idle_steps;
    LIST(held_packet) held;
    LIST(adapter_datagram) arriving;
} schedule;

static void check_engine(player *game, bool working)
{
    if (!working)
        player_stop(game, "the rule engine stopped: %s", judge_failure(game->engine));
}

static void tell_engine(player *game, size_t index)
{
    const play_packet *packet = &game->result->exchange.items[index];
    judge_packet told = {.number = index + 1,
                         .time_ns = (CASE_EPOCH + packet->time) * 1000,
                         .source = packet->source,
                         .destination = packet->destination,
                         .payload = packet->bytes.data,
                         .captured_size = packet->bytes.size,
                         .size = packet->bytes.size};
    if (game->settings.udp)
        check_engine(game, judge_observe(game->engine, &told));
    else
        check_engine(game,
                     (packet->outbound ? judge_witness_sent : judge_witness_arrived)(game->engine, &told));
}

/* Takes in the implementation's datagrams from this index of the exchange on. */
static void take_datagrams(schedule *run, size_t first)
{
    player *game = run->game;
    uint32_t frame = game->frame;
    bool is_server = game->test->subject.is_server;
    wire_datagram datagram;
    /* A server may introduce a peer before it welcomes it, so its ids are all learned first. */
    for (size_t i = first; is_server && i < game->result->exchange.count && !game->stopped; i++) {
        const play_packet *packet = &game->result->exchange.items[i];
        if (ghost_wire_open(packet->bytes, &datagram) == WIRE_OK && datagram.kind != WIRE_MATRIX)
            player_learn_handshake(game, &packet->destination, &datagram);
    }
    for (size_t i = first; i < game->result->exchange.count && !game->stopped; i++) {
        const play_packet *packet = &game->result->exchange.items[i];
        tell_engine(game, i);
        if (ghost_wire_open(packet->bytes, &datagram) != WIRE_OK)
            continue;
        if (!is_server)
            player_learn(game, packet, &datagram);
        player_match_datagram(game, i, &datagram);
    }
    if (run->held.count && game->frame != frame)
        run->wake = game->now + 1;
}

bool player_is_over(player *game)
{
    if (signals_stop_requested())
        player_stop(game, "interrupted");
    return game->stopped || (game->settings.stop_at_violation && game->result->failures.count);
}

/* Real time: the case's own time stands still while the handshake waits for the implementation. */
static void await_handshake(schedule *run, const opened_packet *next, ghost_time patience)
{
    player *game = run->game;
    ghost_time now = game->now;
    for (ghost_time limit = run->origin + patience;
         run->origin < limit && player_awaits_answer(game, next) && !player_is_over(game);) {
        size_t first = game->result->exchange.count;
        loopback_receive(game, REAL_TIME_STEP, run->origin);
        run->origin += game->now - now;
        game->now = now;
        for (size_t i = first; i < game->result->exchange.count; i++)
            game->result->exchange.items[i].time = now;
        take_datagrams(run, first);
    }
}

static const opened_packet *open_packet(const case_packet *packet, opened_packet *opened)
{
    opened->packet = packet;
    opened->datagram.header = (wire_header){0};
    opened->status = ghost_wire_open(packet->bytes, &opened->datagram);
    return opened;
}

static void deliver(schedule *run, const opened_packet *opened)
{
    player *game = run->game;
    const case_packet *packet = opened->packet;
    ghost_address source = player_real_address(game, &packet->source);
    const play_packet *recorded = player_record(game, false, &source, player_bind(game, opened));
    if (!recorded)
        return;
    tell_engine(game, game->result->exchange.count - 1);
    adapter_datagram *arriving = game->settings.udp ? NULL : player_allocated(game, list_add(&run->arriving));
    if (arriving)
        *arriving = (adapter_datagram){source, recorded->bytes};
    if (game->settings.udp)
        loopback_send(game, &packet->source, recorded->bytes);
}

/* A reveal waits for the tested peer's commitment, and the rest of its link waits behind it. */
static bool must_wait(schedule *run, const held_packet *held)
{
    ghost_time limit = held->packet->time + REVEAL_PATIENCE;
    if (held->sender->blocked_in == run->steps)
        return true;
    if (held->frame <= run->game->frame || run->game->now >= limit)
        return false;
    held->sender->blocked_in = run->steps;
    run->wake = min_of(limit, run->wake);
    return true;
}

static void deliver_what_is_due(schedule *run)
{
    player *game = run->game;
    const test_case *test = game->test;
    while (run->next_condition < test->conditions.count &&
           test->conditions.items[run->next_condition].time <= game->now)
        player_set_condition(game, &test->conditions.items[run->next_condition++]);
    opened_packet opened;
    size_t kept = 0;
    for (size_t i = 0; i < run->held.count; i++) {
        if (must_wait(run, &run->held.items[i]))
            run->held.items[kept++] = run->held.items[i];
        else
            deliver(run, open_packet(run->held.items[i].packet, &opened));
    }
    run->held.count = kept;

    for (; run->next_packet < test->packets.count && !game->stopped; run->next_packet++) {
        const case_packet *packet = &test->packets.items[run->next_packet];
        if (packet->time > game->now)
            break;
        if (address_equal(&packet->source, &test->subject.address))
            continue;
        open_packet(packet, &opened);
        if (game->settings.udp)
            await_handshake(run, &opened, ANSWER_PATIENCE);
        held_packet due = {packet, player_remote_peer(game, opened.datagram.header.sender),
                           test->subject.plays_ghost ? packet_reveals(game, &opened) : 0};
        held_packet *held =
            due.sender && must_wait(run, &due) ? player_allocated(game, list_add(&run->held)) : NULL;
        if (held)
            *held = due;
        else
            deliver(run, &opened);
    }
}

static void take_command(schedule *run, judge_command command, const adapter_reply *reply)
{
    player *game = run->game;
    list_each(const adapter_event, each, &reply->events) {
        command.rejected |= each->is_rejection;
        if (each->is_answer && each->event.frame == command.frame &&
            ghost_wire_sets_equal(&each->pair, &command.peers)) {
            command.answered = true;
            command.answer = each->answer;
        }
    }
    run->move_outstanding |= command.kind == JUDGE_DO_MOVE && !command.rejected;
    if (!game->settings.udp)
        check_engine(game, judge_witness_command(game->engine, &command));
    char text[128];
    char *spelt = player_allocated(game, case_format_command(&command));
    snprintf(text, sizeof text, "do %s", spelt ? spelt : "");
    player_note(game, text, NULL);
    free(spelt);
}

static void follow_frames(schedule *run, ghost_event_kind kind)
{
    bool is_pipelined = case_is_pipelined(run->game->test);
    run->move_outstanding &= kind != (is_pipelined ? GHOST_EVENT_OPENED : GHOST_EVENT_ADVANCED);
    if (is_pipelined)
        run->in_flight += (kind == GHOST_EVENT_OPENED) - (kind == GHOST_EVENT_ADVANCED);
}

static void take_reply(schedule *run, const adapter_reply *reply)
{
    player *game = run->game;
    size_t first = game->result->exchange.count;
    for (size_t i = 0; i < reply->datagrams.count && !game->stopped; i++)
        player_record(game, true, &reply->datagrams.items[i].address, reply->datagrams.items[i].bytes);
    take_datagrams(run, first);
    for (size_t i = 0; i < reply->events.count && !game->stopped; i++) {
        const ghost_event *event = &reply->events.items[i].event;
        game->joined |= event->kind == GHOST_EVENT_JOINED;
        follow_frames(run, event->kind);
        if (event->kind && !game->settings.udp)
            check_engine(game, judge_witness_event(game->engine, event));
        player_match_event(game, &reply->events.items[i]);
    }
    if (!game->settings.udp && !game->stopped)
        check_engine(game, judge_witness_settle(game->engine));
    run->deadline = reply->deadline;
}

/* The cursor of the next command that may be given, due or not. NULL if there is none. */
static size_t *next_command(schedule *run)
{
    const case_command *commands = run->game->test->commands.items;
    size_t count = run->game->joined ? run->game->test->commands.count : 0;
    while (run->next_move < count && commands[run->next_move].command.kind != JUDGE_DO_MOVE)
        run->next_move++;
    while (run->next_other < count && commands[run->next_other].command.kind == JUDGE_DO_MOVE)
        run->next_other++;
    bool has_turn = !run->move_outstanding && run->in_flight < max_of(run->game->test->subject.game.depth, 1);
    bool moves = run->next_move < min_size(run->next_other, count) &&
                 (has_turn || commands[run->next_move].is_untimely);
    size_t *next = moves ? &run->next_move : &run->next_other;
    return *next < count ? next : NULL;
}

/* It gives one command at most, so that it is plain which one a rejection is for. */
static void step(schedule *run, ghost_time local_time)
{
    player *game = run->game;
    const test_case *test = game->test;
    run->steps++;
    run->wake = GHOST_NEVER;
    run->arriving.count = 0;
    if (!game->settings.udp)
        check_engine(game, judge_witness_step(game->engine, local_time));
    if (game->has_nonce || test->subject.is_server)
        deliver_what_is_due(run);
    size_t *next = next_command(run);
    const judge_command *command = next && test->commands.items[*next].time <= game->now
                                       ? &test->commands.items[(*next)++].command
                                       : NULL;
    if (game->stopped)
        return;

    error_line error;
    char time[DURATION_TEXT_SIZE];
    const adapter_reply *reply = implementation_step(game->tested, local_time, run->arriving.items,
                                                     run->arriving.count, command, &error);
    if (!reply) {
        player_stop(game, "at %s: %s", format_duration(game->now, time), error.text);
        return;
    }
    run->idle_steps += !command && !run->arriving.count;
    if (command)
        take_command(run, *command, reply);
    take_reply(run, player_withhold(game, reply));
}

/* When the case next has something for the implementation; this may be past. */
static ghost_time next_due(schedule *run)
{
    const test_case *test = run->game->test;
    const size_t *command = next_command(run);
    ghost_time next = command ? test->commands.items[*command].time : GHOST_NEVER;
    if (run->next_packet < test->packets.count)
        next = min_of(next, test->packets.items[run->next_packet].time);
    if (run->next_condition < test->conditions.count)
        next = min_of(next, test->conditions.items[run->next_condition].time);
    return min_of(next, run->wake);
}

/* The case's time stands at 0 until the first JOIN. */
static void wait_for_join(schedule *run)
{
    player *game = run->game;
    ghost_time limit = run->origin + JOIN_PATIENCE;
    if (game->settings.udp)
        await_handshake(run, NULL, JOIN_PATIENCE);
    while (!game->has_nonce && run->origin < limit && run->steps < SPARE_STEPS && !player_is_over(game)) {
        run->origin = min_of(run->deadline, limit);
        step(run, run->origin);
    }
    if (!game->has_nonce)
        player_stop(game, "the implementation sent no well-formed JOIN within 2 s of 'reset'");
}

static void play_in_virtual_time(schedule *run)
{
    player *game = run->game;
    while (!player_is_over(game)) {
        ghost_time next = min_of(next_due(run), run->deadline - run->origin);
        if (game->now >= game->test->end && next > game->now)
            return;
        game->now = next < game->now ? game->now : min_of(next, game->test->end);
        step(run, run->origin + game->now);
        if (run->idle_steps > SPARE_STEPS + (uint64_t)game->now / SHORTEST_MEAN_STEP)
            player_stop(game,
                        "the implementation spins: it has asked for over %d steps with nothing to take in",
                        SPARE_STEPS);
    }
}

static void play_in_real_time(schedule *run)
{
    player *game = run->game;
    for (ghost_time last_step = 0; !player_is_over(game) && game->now < game->test->end;) {
        ghost_time next = min_of(next_due(run), last_step + REAL_TIME_STEP);
        ghost_time wait = next - (clock_monotonic_us() - run->origin);
        size_t first = game->result->exchange.count;
        loopback_receive(game, max_of(wait, 0), run->origin);
        take_datagrams(run, first);
        if (game->now >= next) {
            last_step = game->now;
            step(run, run->origin + game->now);
        }
    }
}

void player_run_schedule(player *game, const judge_subject *subject)
{
    bool udp = game->settings.udp;
    if (!udp)
        check_engine(game, judge_witness_begin(game->engine, subject) &&
                               judge_witness_step(game->engine, subject->now));
    error_line error;
    const adapter_reply *reply = implementation_reset(game->tested, subject, game->test->seed, udp, &error);
    if (!reply) {
        player_stop(game, "at 'reset': %s", error.text);
        return;
    }
    game->address = udp ? reply->address : subject->address;
    schedule run = {.game = game, .origin = udp ? clock_monotonic_us() : subject->now, .wake = GHOST_NEVER};
    take_reply(&run, reply);
    if (!subject->is_server)
        wait_for_join(&run);
    (udp ? play_in_real_time : play_in_virtual_time)(&run);
    free(run.held.items);
    free(run.arriving.items);
}
