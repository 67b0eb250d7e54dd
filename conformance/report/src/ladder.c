#include "ladder.h"

#include "measures.h"
#include "support/json_build.h"

#include <stdio.h>
#include <string.h>

enum {
    REACH_US = 10000000
};

static void say(ladder_rung *rung, const char *format, ...) PRINTF_LIKE(2, 3);

static void say(ladder_rung *rung, const char *format, ...)
{
    char item[48];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(item, sizeof item, format, arguments);
    va_end(arguments);
    size_t used = strlen(rung->contents);
    size_t room = sizeof rung->contents - used;
    if (room > sizeof item + sizeof ", , ...")
        snprintf(rung->contents + used, room, "%s%s", used ? ", " : "", item);
    else if (rung->contents[used - 1] != '.')
        snprintf(rung->contents + used, room, ", ...");
}

/* Frames in a row. */
typedef struct frame_run {
    uint32_t first, count;
} frame_run;

/* A pipelined datagram holds the same parts for many frames, which are said together. */
typedef struct frame_runs {
    frame_run moves, commits, reveals;
} frame_runs;

static void say_run(ladder_rung *rung, uint8_t type, frame_run *run)
{
    if (run->count == 1)
        say(rung, "%s %u", ghost_wire_field_name(type), run->first);
    else if (run->count)
        say(rung, "%s %u to %u", ghost_wire_field_name(type), run->first, run->first + run->count - 1);
    run->count = 0;
}

static void add_frame(ladder_rung *rung, frame_runs *runs, uint8_t type, uint32_t frame)
{
    frame_run *run = type == WIRE_MOVE ? &runs->moves : type == WIRE_COMMIT ? &runs->commits : &runs->reveals;
    if (frame != run->first + run->count)
        say_run(rung, type, run);
    if (!run->count++)
        run->first = frame;
}

static void say_message(ladder_rung *rung, frame_runs *runs, const wire_message *message)
{
    wire_ghost_message ghost;
    if (!read_ghost_message(message, &ghost)) {
        say(rung, "%s %u", message->channel == WIRE_CHANNEL_GHOST ? "unreadable message" : "MESSAGE",
            message->number);
        return;
    }
    bool decides = false;
    for (const wire_grounds *said = ghost.grounds; said < ghost.grounds + ghost.grounds_count; said++) {
        if (said->type != WIRE_VIEW)
            say(rung, "%s peer %u", ghost_wire_field_name(said->type), said->peer);
        decides |= said->type != WIRE_VIEW;
    }
    for (size_t i = 0; i < ghost.reveal_count; i++)
        add_frame(rung, runs, WIRE_REVEAL, ghost.reveals[i].frame);
    if (ghost.play)
        add_frame(rung, runs, ghost.play, ghost.frame);
    else if (!decides && !ghost.reveal_count)
        say(rung, "ping");
}

static void say_contents(ladder_rung *rung, const trace_datagram *datagram)
{
    if (!datagram->is_readable) {
        say(rung, "%s", datagram->is_cut ? "cut short by the capture" : "unreadable");
        return;
    }
    if (datagram->opened->kind != WIRE_MATRIX)
        say(rung, "%s", ghost_wire_signal_name(datagram->opened->kind));
    unsigned forwarded = 0;
    frame_runs runs = {0};
    bool is_said[UINT8_MAX + 1] = {false};
    wire_each_signal(signal, datagram->opened) {
        if (signal->type == WIRE_MESSAGE && signal->message.origin == rung->sender)
            say_message(rung, &runs, &signal->message);
        else if (signal->type == WIRE_MESSAGE)
            forwarded++;
    }
    say_run(rung, WIRE_REVEAL, &runs.reveals);
    say_run(rung, WIRE_MOVE, &runs.moves);
    say_run(rung, WIRE_COMMIT, &runs.commits);
    if (forwarded)
        say(rung, "%u forwarded", forwarded);
    wire_each_signal(signal, datagram->opened) {
        const char *name = ghost_wire_signal_name(signal->type);
        if (name && signal->type != WIRE_MESSAGE && !is_said[signal->type])
            say(rung, "%s", name);
        is_said[signal->type] = true;
    }
    if (!rung->contents[0])
        say(rung, "row only");
}

/* Where the capture lacks the link between the two, or there is only one, their other links have to do. */
static bool belongs(packet_ladder *ladder, const wire_header *header)
{
    const symptom *key = ladder->key;
    bool from_party = header->sender == key->peer || (key->subject && header->sender == key->subject);
    bool to_party = header->recipient == key->peer || (key->subject && header->recipient == key->subject);
    if (from_party && to_party && !ladder->has_link && !ladder->after) {
        ladder->has_link = true;
        ladder->before = 0;
    }
    return ladder->has_link ? from_party && to_party : from_party || to_party;
}

void ladder_add(packet_ladder *ladder, const trace_datagram *datagram, int64_t now_us)
{
    const symptom *key = ladder->key;
    const wire_header *header = datagram->header;
    uint64_t packet = datagram->packet->number;
    if (!key || ladder->after == LADDER_AFTER)
        return;
    if (packet != key->first_packet && (datagram->is_copy || llabs(now_us - key_time_us(key)) > REACH_US ||
                                        header->game != key->game || !belongs(ladder, header)))
        return;
    ladder_rung *rung = packet < key->first_packet ? &ladder->earlier[ladder->before++ % LADDER_BEFORE]
                                                   : &ladder->later[ladder->after++];
    *rung = (ladder_rung){
        packet, now_us, header->sender, header->recipient, header->number, .entry = WIRE_NO_ENTRY};
    if (datagram->link && !datagram->is_copy) {
        if (datagram->is_newest && datagram->previous.number)
            rung->missing = header->number - datagram->previous.number - 1;
        if (datagram->row && datagram->column >= 0)
            rung->entry = datagram->row->entries[datagram->column];
    }
    say_contents(rung, datagram);
}

int64_t ladder_time_us(const packet_ladder *ladder)
{
    bool is_seen = ladder->after && ladder->later[0].packet == ladder->key->first_packet;
    return is_seen ? ladder->later[0].time_us : key_time_us(ladder->key);
}

static json_t *rung_json(const ladder_rung *rung)
{
    return json_pack("{sI sI si si sI sI so ss}", "packet", (json_int_t)rung->packet, "time",
                     (json_int_t)rung->time_us, "sender", rung->sender, "recipient", rung->recipient,
                     "number", (json_int_t)rung->number, "missing", (json_int_t)rung->missing, "entry",
                     rung->entry == WIRE_NO_ENTRY ? json_null() : json_integer(rung->entry), "contents",
                     rung->contents);
}

json_t *ladder_json(const packet_ladder *ladder)
{
    json_t *rungs = json_array();
    for (size_t i = ladder->before > LADDER_BEFORE ? ladder->before - LADDER_BEFORE : 0; i < ladder->before;
         i++)
        json_append(&rungs, rung_json(&ladder->earlier[i % LADDER_BEFORE]));
    for (size_t i = 0; i < ladder->after; i++)
        json_append(&rungs, rung_json(&ladder->later[i]));
    return rungs;
}
