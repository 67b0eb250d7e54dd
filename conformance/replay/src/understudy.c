/* The messages with which one member reaches its recorded state in the warm-up. */
#include "understudy.h"

#include <inttypes.h>
#include <math.h>

enum {
    MAX_FILLING = 200, /* made-up moves for frames that the subject has yet to reach */
    MAX_ECHO_STEPS = 64,
    KEEP_ALIVE = 250000
};

/* How long before the case begins the newest sample is given. Stale is stale, however old. */
static ghost_time sample_age(const understudy *part)
{
    const builder *build = part->past->build;
    return min_of(max_of(build->begin - part->samples[part->sample_count - 1].time, 1),
                  build->game->parameters.stale_limit + part->past->period);
}

int64_t understudy_steps_needed(warm_up *past, const recorded_peer *member)
{
    understudy part = understudy_cast(past, member);
    int64_t steps = 2 + (part.is_booted ? past->boot_steps + 2 : 0);
    if (part.sample_count) {
        int64_t longest = 0;
        for (int64_t i = 0; i < part.sample_count; i++)
            longest = max_of(longest, part.samples[i].value);
        steps += part.sample_count + min_of(longest / past->period + 1, MAX_ECHO_STEPS) +
                 sample_age(&part) / past->period;
    }
    return max_of(steps, part.is_active ? past->approach + 2 : 0);
}

static void add_line(understudy *part, line added)
{
    line *slot = list_add(&part->lines);
    part->past->build->out_of_memory |= !slot;
    if (slot)
        *slot = added;
}

/* It stands just outside the boot radius, turns slow and stops moving (BOOT-1). A gap then wipes out those
 * moves. */
static int64_t write_boot(understudy *part)
{
    warm_up *past = part->past;
    const recording *game = past->build->game;
    if (!past->own.frame || past->steps < past->boot_steps + 3 || part->tail < 2 * past->steps)
        return 0;
    ghost_point position =
        understudy_away(part, past->place, game->parameters.boot_radius + game->parameters.radius + 1);
    for (int64_t step = 0; step < past->boot_steps; step++)
        add_line(part, (line){.time = step_time(past, step),
                              .frame = step_frame(past, step),
                              .moves = true,
                              .position = position,
                              .samples = step > 0,
                              .sample = game->ghost.threshold + 1});
    add_line(part, (line){.time = step_time(past, past->boot_steps + 2), .after_gap = true});
    past->has_pace = true;
    return past->boot_steps + 2;
}

static line move_for(const understudy *part, int64_t frame, ghost_time time)
{
    const warm_up *past = part->past;
    int64_t arrival = min_of(part->anchor_frame, past->own.frame);
    int64_t steps_off = part->is_active ? min_of(max_of(arrival - frame, 0), past->approach) : 0;
    return (line){.time = time,
                  .frame = frame,
                  .moves = true,
                  .position = understudy_away(part, part->anchor.position,
                                              steps_off * past->build->game->parameters.radius)};
}

static void write_steps(understudy *part, int64_t first_step)
{
    warm_up *past = part->past;
    ghost_time age = part->sample_count ? sample_age(part) : 0;
    int64_t last_sample_step = past->steps - (age + past->period - 1) / past->period;
    int64_t first_move = part->anchor_frame - part->anchor.counter + 1;
    ghost_time last_line = LONG_AGO;
    int64_t clock = 0;
    for (int64_t step = first_step; step < past->steps; step++) {
        int64_t frame = step == 0 ? min_of(step_frame(past, 0), part->anchor_frame) : step_frame(past, step);
        bool moves = part->is_active && frame >= max_of(first_move, 1) && frame <= part->anchor_frame;
        line said = moves ? move_for(part, frame, step_time(past, step))
                          : (line){.time = step_time(past, step), .frame = clock};
        clock = said.frame;
        past->has_pace |= moves && step == 0 && frame == step_frame(past, 0);
        int64_t sample = part->sample_count - 1 - (last_sample_step - step);
        said.samples = step > 0 && sample >= 0 && sample < part->sample_count - 1;
        said.sample = said.samples ? part->samples[sample].value : 0;
        if (moves || said.samples || said.time - last_line >= KEEP_ALIVE) {
            add_line(part, said);
            last_line = said.time;
        }
        if (part->sample_count && step == last_sample_step)
            add_line(part, (line){.time = past->build->begin - age,
                                  .frame = clock,
                                  .samples = true,
                                  .sample = part->samples[sample].value});
    }
    ghost_time last_moment = past->build->begin - 1;
    int64_t from =
        max_of(max_of(min_of(past->own.frame, part->anchor_frame), clock + 1), max_of(first_move, 1));
    for (int64_t frame = from; frame <= part->anchor_frame; frame++) {
        frame = frame - from < MAX_FILLING ? frame : part->anchor_frame;
        add_line(part, move_for(part, frame, last_moment));
    }
    add_line(part, (line){.time = last_moment, .frame = part->anchor_frame, .is_last = true});
}

void understudy_add_ghost(parcel *datagram, int64_t number, const wire_ghost_message *ghost)
{
    uint8_t bytes[GHOST_MAX_PAYLOAD];
    wire_writer writer = wire_writer_of(bytes, sizeof bytes);
    ghost_wire_write_ghost_message(&writer, ghost);
    recorded_message message = {
        .number = number, .payload = {bytes, writer.size}, .channel = WIRE_CHANNEL_GHOST};
    parcel_add_message(datagram, datagram->sender, &message);
}

/* The numbers that count up through the lines. */
typedef struct counts {
    int64_t message, move, echo;
} counts;

static void say(const understudy *part, parcel *datagram, const line *said, counts *count)
{
    const warm_up *past = part->past;
    ghost_peer_id subject = past->build->game->subject->id;
    wire_ghost_message ghost = {.timestamp = (uint32_t)said->time,
                                .frame = (uint32_t)said->frame,
                                .active = part->last.active,
                                .team = part->last.team};
    if (said->moves || (said->is_last && part->is_banned)) {
        ghost.play = WIRE_MOVE;
        ghost.move = (wire_move){.counter = (uint32_t)max_of(++count->move, 1), .position = said->position};
    }
    if (said->samples && ++count->echo > 0) {
        uint32_t held = (uint32_t)past->period;
        ghost.echoes[ghost.echo_count++] =
            (wire_echo){subject, (uint32_t)count->echo, (uint32_t)said->time - said->sample - held, held};
    }
    if (said->is_last) {
        ghost.booted = part->last.booted;
        ghost.aggrieved = part->last.aggrieved;
        ghost.banned = part->last.banned;
    }
    /* TEAM-3 */
    if (said->is_last && ghost_wire_set_has(&past->own.aggrieved, part->member->id))
        ghost.grounds[ghost.grounds_count++] = (wire_grounds){.type = WIRE_DROP,
                                                              .peer = subject,
                                                              .frame = (uint32_t)max_of(said->frame, 1),
                                                              .reason = GHOST_REASON_WAIT};
    /* A second move in one frame earns the ban (BAN-2). */
    ghost.frame = ghost.play ? (uint32_t)max_of(ghost.frame, 1) : ghost.frame;
    understudy_add_ghost(datagram, ++count->message, &ghost);
}

/* Their echoes and changes are left out, since they took effect before. */
static void say_tail(const understudy *part, parcel *datagram)
{
    for (int64_t number = part->tail; number <= part->entry; number++) {
        const recorded_message *message = find_message(part->member, number);
        wire_ghost_message ghost;
        if (read_ghost(part->member, message, &ghost)) {
            ghost.echo_count = ghost.grounds_count = 0;
            understudy_add_ghost(datagram, number, &ghost);
        } else {
            parcel_add_message(datagram, part->member, message);
        }
    }
}

/* Counts back from the recorded numbers. If a newcomer's are too low, the earliest lines are left out. */
static const line *count_back(const understudy *part, counts *count)
{
    const recorded_peer *member = part->member;
    size_t rank = list_rank(&member->samples, time, part->past->build->begin);
    *count =
        (counts){part->tail - 1, part->anchor.counter, rank ? member->samples.items[rank - 1].echoed : 0};
    if (!rank && member->samples.count)
        count->echo = member->samples.items[0].echoed - 1;
    const line *first = part->lines.items + part->lines.count;
    for (; first > part->lines.items && count->message > first[-1].after_gap; first--) {
        count->message -= 1 + first[-1].after_gap;
        count->move -= first[-1].moves;
        count->echo -= first[-1].samples;
    }
    return first;
}

static void perform(understudy *part)
{
    warm_up *past = part->past;
    const recorded_peer *member = part->member;
    const line *end = part->lines.items + part->lines.count;
    counts count;
    const line *said = count_back(part, &count);
    int64_t moves_after_gap = part->anchor.counter;
    for (const line *each = end; each > said && !each[-1].after_gap; each--)
        moves_after_gap -= each[-1].moves;
    count.move = max_of(count.move, 0);
    /* No sooner than it speaks, or the first frame would wait for it (RESPAWN-4). */
    warm_up_greet(past, member, said < end ? said->time : past->build->begin - 1, count.message);
    parcel datagram;
    while (said < end) {
        const line *next = said;
        int64_t own_entry = count.message;
        for (; next < end && next->time == said->time; next++)
            own_entry += 1 + next->after_gap;
        parcel_begin(&datagram, past->build, member, said->time, next == end ? part->entry : own_entry);
        for (; said < next; said++) {
            if (said->after_gap) {
                wire_mark gap = {past->build->game->subject->id, true, (uint32_t)++count.message};
                parcel_add_mark(&datagram, member, warm_up_serial(past, member, 0), gap, false);
                count.move = moves_after_gap;
            }
            say(part, &datagram, said, &count);
        }
        parcel_end(&datagram);
    }
    if (part->tail <= part->entry) {
        parcel_begin(&datagram, past->build, member, past->build->begin - 1, part->entry);
        say_tail(part, &datagram);
        parcel_end(&datagram);
    }
}

static void describe(const understudy *part)
{
    double sum = 0;
    double squares = 0;
    for (int64_t i = 0; i < part->sample_count; i++) {
        sum += part->samples[i].value;
        squares += (double)part->samples[i].value * part->samples[i].value;
    }
    double count = fmax((double)part->sample_count, 1);
    const char *state = part->is_banned   ? "banned"
                        : part->is_active ? "active"
                        : part->is_booted ? "booted"
                                          : "a ghost";
    char place[96] = "with no move known";
    ghost_point at = part->anchor.position;
    if (part->anchor_frame)
        snprintf(place, sizeof place, "at %" PRId32 ",%" PRId32 ",%" PRId32 " in frame %" PRId64, at.x, at.y,
                 at.z, part->anchor_frame);
    add_note(part->past->build,
             "Peer %u is then %s, %s; its %" PRId64 " samples have mean %.1f ms and sd %.1f ms.",
             part->member->id, state, place, part->sample_count, sum / count / 1e3,
             sqrt(fmax(squares / count - sum * sum / count / count, 0)) / 1e3);
}

void understudy_plan(warm_up *past, const recorded_peer *member)
{
    understudy part = understudy_cast(past, member);
    *replaced_of(past->build, member->id) = part.entry;
    int64_t first_step = part.is_booted ? write_boot(&part) : 0;
    part.is_booted = first_step > 0;
    write_steps(&part, first_step);
    if (!past->build->out_of_memory)
        perform(&part);
    describe(&part);
    free(part.lines.items);
}
