/* A link's datagrams in their order: copies, holes and timestamps. */
#include "internal.h"

enum {
    RECENT_DATAGRAMS = 64,
    RECENT_IN_A_CROWD = 8
};

static void forget_link(trace *traffic, cached *object)
{
    trace_link *link = (trace_link *)object;
    id_map_remove(&link->from->links, link->to->id);
    number_set_clear(traffic, &link->numbers);
}

trace_link *link_obtain(trace_peer *from, trace_peer *to)
{
    trace_link *link = link_find(from, to->id);
    if (link) {
        link->cache.used = true;
        return link;
    }
    trace *traffic = from->game->trace;
    uint32_t recent = game_is_crowded(from->game) ? RECENT_IN_A_CROWD : RECENT_DATAGRAMS;
    size_t size = sizeof *link + recent * sizeof(datagram_seen);
    link = cache_allocate(traffic, size + traffic->notes.link_size, forget_link);
    if (!link)
        return NULL;
    link->from = from;
    link->to = to;
    link->recent_mask = recent - 1;
    link->lead = TRACE_FAR_OFF;
    link->notes = (uint8_t *)link + size;
    if (traffic->notes.link_size)
        memcpy(link->notes, traffic->notes.new_link, traffic->notes.link_size);
    return id_map_put(traffic, &from->links, to->id, link) ? link : NULL;
}

static uint32_t header_digest(const wire_header *header)
{
    return header->length ^ header->echo_number * 0x9e3779b1u ^ header->echo_held * 0x85ebca6bu;
}

static void note_hole(const trace_datagram *d)
{
    trace_link *link = d->link;
    if (!d->steady) {
        link->hole_count = 0;
        duty_restart(&link->steady_from, d);
        return;
    }
    if (link->hole_count == LINK_HOLES) {
        link->steady_from = link->holes[0].after;
        memmove(link->holes, link->holes + 1, --link->hole_count * sizeof *link->holes);
    }
    hole *newest = &link->holes[link->hole_count++];
    newest->first = d->previous.number + 1;
    newest->end = d->header->number;
    newest->lacking = newest->end - newest->first;
    duty_restart(&newest->after, d);
}

static void fill_hole(trace_link *link, uint32_t number)
{
    for (hole *open = link->holes; open < link->holes + link->hole_count; open++) {
        if (number >= open->first && number < open->end && !--open->lacking) {
            link->hole_count--;
            memmove(open, open + 1, (size_t)(link->holes + link->hole_count - open) * sizeof *open);
            return;
        }
    }
}

static void become_newest(trace_datagram *d)
{
    const wire_header *header = d->header;
    link_head *head = &d->link->newest;
    *head = (link_head){.number = header->number,
                        .time = d->time,
                        .packet = d->trace->packet,
                        .to_member = d->column >= 0,
                        .version = d->row ? d->row->version : 0,
                        .echo_number = header->echo_number,
                        .arrival = d->time - header->echo_held};
    d->steady = head->to_member && d->previous.to_member && head->version == d->previous.version &&
                d->time >= d->previous.time && d->time - d->previous.time < LONG_SILENCE;
    d->unbroken = d->steady && header->number == d->previous.number + 1;
    if (!d->unbroken)
        note_hole(d);
}

/* A higher number with a much earlier timestamp, or after a long hole, is a timestamp that has wrapped. */
static timestamp_order order_timestamp(trace_datagram *d)
{
    const link_head *previous = &d->previous;
    uint32_t number = d->header->number;
    ghost_time back = d->is_newest ? previous->time - d->time : d->time - previous->time;
    uint32_t apart = d->is_newest ? number - previous->number : previous->number - number;
    if (back <= 0)
        return TIMESTAMP_IN_ORDER;
    if (back < LONG_SILENCE && apart <= LINK_WINDOW) {
        d->sender->unreliable = true;
        return TIMESTAMP_GOES_BACK;
    }
    d->time += (d->is_newest ? 1 : -1) * (INT64_C(1) << 32);
    return TIMESTAMP_WRAPPED;
}

static void take_distinct(trace_datagram *d)
{
    trace_link *link = d->link;
    const wire_header *header = d->header;
    shortfalls *lacks = &d->trace->lacks;
    link->bytes += header->length;
    d->previous = link->newest;
    d->is_newest = header->number > d->previous.number;
    d->column = d->row ? row_column(d->row, header->recipient) : -1;
    if (d->previous.number)
        d->timestamp_order = order_timestamp(d);
    else
        lacks->late_links += header->number > 1 && !lacks->forgotten;
    if (d->is_newest) {
        become_newest(d);
    } else {
        lacks->late_links -= header->number == 1 && lacks->late_links;
        if (d->row)
            fill_hole(link, header->number);
    }
    peer_reach(d->sender, d->time);
    history_note_send(d->sender->history, d->time);
    d->seen = &link->recent[header->number & link->recent_mask];
    *d->seen = (datagram_seen){
        .number = header->number, .timestamp = header->timestamp, .digest = header_digest(header)};
    d->sender->datagrams++;
    if (d->time >= d->sender->clock)
        d->sender->address = d->packet->source;
}

/* The row that an echoed datagram had, or an earlier one with the same columns. */
static uint32_t echoed_row(const trace_datagram *d)
{
    if (d->echoed && d->echoed->row)
        return d->echoed->row;
    ghost_time sent = trace_unwrap(d->recipient, d->header->echo_timestamp);
    uint32_t serial;
    const row_record *before = history_before(d->recipient, sent, &serial);
    const row_record *after = history_after(d->recipient, sent);
    return before && after && before->version == after->version ? serial : 0;
}

/* An echo proves that the sender accepted a datagram, and when. */
static void take_echo(const trace_datagram *d)
{
    const wire_header *header = d->header;
    trace_link *link = d->link;
    if (!d->steady)
        link->accepted_row = 0;
    if (!header->echo_number || d->column < 0)
        return;
    link->lead_at = trace_unwrap(d->recipient, header->echo_timestamp);
    link->lead = link->newest.arrival - link->lead_at;
    if (d->steady && header->echo_number > d->previous.echo_number) {
        link->accepted_row = echoed_row(d);
        link->accepted_version = d->row->version;
        link->accepted_at = link->newest.arrival;
    }
}

static void compare_copy(trace_datagram *d)
{
    const datagram_seen *first = link_recall(d->link, d->header->number);
    if (first && (first->timestamp != d->header->timestamp || first->digest != header_digest(d->header))) {
        d->differs_from = first;
        d->sender->reuses_numbers = true;
    }
}

bool link_place(trace_datagram *d)
{
    const wire_header *header = d->header;
    d->sender = peer_obtain(d->game, header->sender);
    d->recipient = peer_obtain(d->game, header->recipient);
    if (!d->sender || !d->recipient || !history_obtain(d->sender))
        return false;
    d->link = link_obtain(d->sender, d->recipient);
    d->back = link_find(d->recipient, header->sender);
    if (!d->link)
        return false;
    uint64_t missing = d->link->numbers.missing;
    d->time = trace_unwrap(d->sender, header->timestamp);
    d->is_copy = !number_set_add(d->trace, &d->link->numbers, header->number);
    d->trace->totals.missing += d->link->numbers.missing - missing;
    if (d->is_copy) {
        compare_copy(d);
        return true;
    }
    take_distinct(d);
    d->echoed = link_recall(d->back, header->echo_number);
    if (d->is_newest && !d->run)
        take_echo(d);
    return true;
}
