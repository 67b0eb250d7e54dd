/* A link's datagrams in their order: copies, holes and timestamps. */
#include "internal.h"

enum {
    RECENT_DATAGRAMS = 64,
    RECENT_IN_A_CROWD = 8
};

static void forget_link(trace *traffic, cached *object)
{
    trace_link *link = (trace_link *)object;
    id_map_remove(link->is_cut ? &link->from->cut_links : &link->from->links, link->to->id);
    number_set_clear(traffic, &link->whole);
    number_set_clear(traffic, &link->numbers);
}

static trace_link *add_link(id_map *links, trace_peer *from, trace_peer *to, bool is_cut)
{
    trace *traffic = from->game->trace;
    uint32_t recent = game_is_crowded(from->game) ? RECENT_IN_A_CROWD : RECENT_DATAGRAMS;
    size_t size = sizeof(trace_link) + recent * sizeof(datagram_seen);
    trace_link *link = cache_allocate(traffic, size + traffic->notes.link_size, forget_link);
    if (!link)
        return NULL;
    link->from = from;
    link->to = to;
    link->is_cut = is_cut;
    link->recent_mask = recent - 1;
    link->lead = TRACE_FAR_OFF;
    link->notes = (uint8_t *)link + size;
    if (traffic->notes.link_size)
        memcpy(link->notes, traffic->notes.new_link, traffic->notes.link_size);
    return id_map_put(traffic, links, to->id, link) ? link : NULL;
}

static inline trace_link *obtain(trace_peer *from, trace_peer *to, bool is_cut)
{
    id_map *links = is_cut ? &from->cut_links : &from->links;
    trace_link *link = id_map_get(links, to->id);
    if (!link)
        return add_link(links, from, to, is_cut);
    link->cache.used = true;
    return link;
}

trace_link *link_obtain(trace_peer *from, trace_peer *to)
{
    return obtain(from, to, false);
}

static uint64_t digest_of(const trace_datagram *d, bool header_alone)
{
    return trace_digest(d->trace,
                        (wire_bytes){d->bytes.data, header_alone ? WIRE_HEADER_SIZE : d->bytes.size});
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
    link->read++;
    link->bytes += header->length;
    d->previous = link->newest;
    d->is_newest = header->number > d->previous.number;
    d->column = d->row ? row_column(d->row, header->recipient) : -1;
    if (d->previous.number)
        d->timestamp_order = order_timestamp(d);
    if (d->is_newest)
        become_newest(d);
    else if (d->row)
        fill_hole(link, header->number);
    peer_reach(d->sender, d->time);
    if (!d->is_cut)
        history_note_send(d->sender->history, d->time);
    d->seen = &link->recent[header->number & link->recent_mask];
    *d->seen = (datagram_seen){.number = header->number,
                               .timestamp = header->timestamp,
                               .length = header->length,
                               .digest = digest_of(d, d->is_cut)};
    d->sender->datagrams += !d->was_cut;
    if (d->time >= d->sender->clock || !d->sender->address.port)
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

static const datagram_seen *recall_cut(const trace_peer *from, ghost_peer_id to, uint32_t number)
{
    return link_recall(id_map_get(&from->cut_links, to), number);
}

/* With the first datagram of that number, as far as both were captured. */
static void compare_copy(trace_datagram *d, const trace_link *link)
{
    const wire_header *header = d->header;
    const datagram_seen *whole = link_recall(link, header->number);
    const datagram_seen *first = whole ? whole : recall_cut(d->sender, header->recipient, header->number);
    ghost_time after_newest = d->time - link->newest.time;
    if (!first)
        d->restarts_numbers = d->is_copy && header->number < link->newest.number && after_newest > 0 &&
                              after_newest < LONG_SILENCE;
    else if (first->timestamp != header->timestamp || first->length != header->length ||
             (!(whole && d->is_cut) && first->digest != digest_of(d, !whole)))
        d->differs_from = first;
    d->sender->reuses_numbers |= d->differs_from || d->restarts_numbers;
}

/* Whether no datagram of that number had been seen, whole or cut. */
static bool take_number(trace *traffic, trace_link *link, uint32_t number)
{
    shortfalls *lacks = &traffic->lacks;
    uint64_t missing = link->numbers.missing;
    bool is_first = !link->numbers.count;
    bool is_new = number_set_add(traffic, &link->numbers, number);
    traffic->totals.missing += link->numbers.missing - missing;
    if (is_first)
        lacks->late_links += number > 1 && !lacks->forgotten;
    else if (is_new)
        lacks->late_links -= number == 1 && lacks->late_links;
    return is_new;
}

bool link_completes_cut(const trace_datagram *d)
{
    trace_link *link = link_find(d->sender, d->header->recipient);
    uint32_t number = d->header->number;
    return link && link->has_cut && number_set_has(&link->numbers, number) &&
           number_set_add(d->trace, &link->whole, number);
}

bool link_place(trace_datagram *d)
{
    const wire_header *header = d->header;
    d->sender = peer_obtain(d->game, header->sender);
    d->recipient = peer_obtain(d->game, header->recipient);
    if (!d->sender || !d->recipient || !history_obtain(d->sender))
        return false;
    trace_link *link = link_obtain(d->sender, d->recipient);
    d->link = link && d->is_cut ? obtain(d->sender, d->recipient, true) : link;
    d->back = link_find(d->recipient, header->sender);
    if (!d->link)
        return false;
    d->time = trace_unwrap(d->sender, header->timestamp);
    if (d->is_cut && !link->has_cut)
        number_set_copy(d->trace, &link->whole, &link->numbers);
    link->has_cut |= d->is_cut;
    bool is_new = take_number(d->trace, link, header->number);
    bool is_first_whole =
        link->has_cut && !d->is_cut && number_set_add(d->trace, &link->whole, header->number);
    d->was_cut = !is_new && is_first_whole && d->sender->cut;
    d->is_copy = !is_new && !d->was_cut;
    if (!is_new)
        compare_copy(d, link);
    if (d->is_copy)
        return true;
    take_distinct(d);
    d->echoed = link_recall(d->back, header->echo_number);
    if (!d->echoed)
        d->echoed = recall_cut(d->recipient, header->sender, header->echo_number);
    if (d->is_newest && !d->run)
        take_echo(d);
    return true;
}
