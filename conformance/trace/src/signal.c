/* A datagram's signals: their signatures, and how each copy stands to the first that was seen. */
#include "internal.h"
#include "wire/crypto.h"

/* False if the signature is wrong. */
static bool test_signature(const trace_datagram *d, trace_signal *signal)
{
    const wire_signal *wire = signal->wire;
    signal->is_tested = d->header->trust == GHOST_TRUST_SIGNED;
    if (!signal->is_tested || !signal->author->has_key)
        return true;
    bool correct =
        d->trace->settings.verify_signature(signal->author->key, wire->type, d->header->game, wire->body);
    if (!correct && signal->author->has_two_keys)
        return true;
    signal->signature = correct ? TRACE_AUTHENTIC : TRACE_FORGED;
    return correct;
}

/* False if the copy is not the origin's. */
static bool compare_message(const trace_datagram *d, trace_signal *signal)
{
    const wire_message *message = &signal->wire->message;
    peer_history *history = signal->author->history;
    message_seen *first = &history->messages[message->number & history->message_mask];
    uint64_t digest = trace_digest(d->trace, signal->wire->body);
    signal->first = (first_copy){first->sender, first->vouched, first->packet};
    signal->vouched = signal->is_direct;
    if (first->number == message->number && first->digest == digest) {
        signal->copy = COPY_SAME;
        first->sender = signal->is_direct ? message->origin : first->sender;
        first->vouched |= signal->is_direct;
        return true;
    }
    if (!test_signature(d, signal))
        return false;
    signal->vouched |= signal->signature == TRACE_AUTHENTIC;
    if (first->number < message->number) {
        signal->copy = COPY_FIRST;
        *first = (message_seen){message->number, d->header->sender, signal->vouched, false,
                                digest,          d->trace->packet};
    } else if (first->number == message->number && !first->disputed) {
        signal->copy = COPY_DIFFERENT;
        first->disputed = true;
    }
    return true;
}

static void take_message(const trace_datagram *d, trace_signal *signal)
{
    const wire_message *message = &signal->wire->message;
    trace_peer *origin = signal->is_direct ? d->sender : peer_obtain(d->game, message->origin);
    if (!origin || !history_obtain(origin))
        return;
    signal->author = origin;
    origin->unreliable |= signal->is_direct && message->number > d->row->entries[d->row->own];
    if (compare_message(d, signal)) {
        if (!d->seen->message) {
            d->seen->message = message->number;
            d->seen->origin = message->origin;
        }
        signal->is_new = number_set_add(d->trace, &origin->messages, message->number);
    }
    TRACE_TELL(d->trace, signal, d, signal);
    if (!signal->is_new)
        return;
    trace_message distinct = {.origin = origin,
                              .number = message->number,
                              .channel = message->channel,
                              .payload = message->payload,
                              .packet = d->trace->packet,
                              .sender = d->header->sender,
                              .vouched = signal->vouched};
    TRACE_TELL(d->trace, message, &distinct);
}

static void compare_status(const trace_datagram *d, trace_signal *signal)
{
    uint32_t serial = signal->status->serial;
    ghost_peer_id owner = signal->status->owner;
    status_seen *first = &signal->author->statuses[serial % RECENT_STATUSES];
    uint64_t digest = trace_digest(d->trace, signal->wire->body);
    signal->first = (first_copy){first->sender, first->sender == owner, first->packet};
    signal->vouched = signal->is_direct;
    if (first->serial == serial && first->digest == digest) {
        signal->copy = COPY_SAME;
        signal->is_new = signal->vouched && !signal->first.vouched;
        first->sender = signal->is_direct ? owner : first->sender;
    } else if (first->serial > serial || !test_signature(d, signal)) {
        return;
    } else if (first->serial < serial) {
        signal->copy = COPY_FIRST;
        signal->is_new = true;
        *first = (status_seen){serial, d->header->sender, false, digest, d->trace->packet};
    } else if (!first->disputed) {
        signal->copy = COPY_DIFFERENT;
        first->disputed = true;
    }
}

static void take_mark(const trace_datagram *d, const trace_signal *signal, const wire_mark *mark)
{
    trace_peer *owner = signal->author;
    trace_peer *member = peer_obtain(d->game, mark->peer);
    trace_link *link = member ? link_obtain(owner, member) : NULL;
    if (!link || mark->number <= link->gap_mark)
        return;
    /* A start mark is a gap to a member that never stopped following. */
    uint32_t entry = member->history ? wire_row_entry(&member->history->newest, owner->id) : WIRE_NO_ENTRY;
    if (!mark->gap && entry >= mark->number)
        return;
    link->gap_mark = mark->number;
    trace_change gap = {.kind = TRACE_CHANGE_GAP,
                        .peer = member,
                        .other = owner,
                        .earliest = TRACE_LONG_AGO,
                        .latest = TRACE_FAR_OFF,
                        .last = mark->number,
                        .datagram = d,
                        .signal = signal,
                        .mark = mark};
    TRACE_TELL(d->trace, change, &gap);
}

static void take_status(const trace_datagram *d, trace_signal *signal)
{
    const wire_status_record *status = signal->status;
    trace_peer *owner = signal->author = peer_obtain(d->game, status->owner);
    if (!owner)
        return;
    compare_status(d, signal);
    signal->time = trace_unwrap(owner, (uint32_t)status->time);
    if (signal->is_new && !d->run && ((signal->vouched && signal->time <= d->time) || !owner->has_clock))
        peer_learn_game_time(owner, status->time);
    TRACE_TELL(d->trace, signal, d, signal);
    if (!signal->is_new)
        return;
    if (signal->vouched ? !owner->parameters_packet && !owner->is_subject : !owner->has_parameters) {
        peer_adopt_parameters(owner, status);
        owner->parameters_packet = signal->vouched ? d->trace->packet : 0;
    }
    if (d->run)
        return;
    if (status->leaving && owner->leaving_at == TRACE_FAR_OFF)
        owner->leaving_at = signal->time - 2 * SECOND;
    for (size_t i = 0; i < status->mark_count; i++)
        take_mark(d, signal, &status->marks[i]);
}

static bool adopt_game(const trace_datagram *d, const wire_signal *wire)
{
    wire_game game;
    ghost_wire_get_game(d->opened, wire, &game);
    return game_adopt_parameters(d->game, wire->body, &game);
}

static void compare_game(const trace_datagram *d, trace_signal *signal)
{
    trace_game *game = d->game;
    trace_peer *sender = d->sender;
    wire_bytes body = signal->wire->body;
    bool from_server = sender->id == WIRE_SERVER;
    bool same = game->body && game->body_size == body.size && !memcmp(game->body, body.data, body.size);
    uint64_t digest = trace_digest(d->trace, body);
    signal->copy = COPY_DIFFERENT;
    if (!same && game->body_from_server) {
        signal->first = (first_copy){WIRE_SERVER, true, game->body_packet};
    } else if (sender->game_packet && sender->game_digest != digest) {
        signal->first = (first_copy){sender->id, false, sender->game_packet};
    } else if (!game->body || (from_server && !game->body_from_server)) {
        signal->copy = COPY_FIRST;
        game->body_from_server = adopt_game(d, signal->wire) && from_server;
    } else if (!same) {
        /* Two peers disagree, and only the server could say which is right. */
        signal->first = (first_copy){WIRE_NOBODY, false, game->body_packet};
        game->has_parameters = false;
    } else {
        signal->copy = COPY_SAME;
    }
    sender->game_digest = digest;
    sender->game_packet = d->trace->packet;
}

static void test_certificate(const trace_datagram *d, trace_signal *signal)
{
    const wire_member *member = &signal->wire->member;
    const trace_game *game = d->game;
    trace_peer *peer = signal->author = peer_obtain(d->game, member->peer);
    signal->is_tested = true;
    /* A certificate covers the GAME, which in this datagram may come after it. */
    const wire_signal *later = peer && !game->body ? ghost_wire_find_signal(d->opened, WIRE_GAME) : NULL;
    if (later)
        adopt_game(d, later);
    if (!peer || !game->has_parameters)
        return;
    wire_bytes body = {game->body, game->body_size};
    uint64_t digest = trace_digest(d->trace, (wire_bytes){member->certificate, WIRE_SIGNATURE_SIZE});
    bool same_key = peer->has_key && !memcmp(peer->key, member->key, GHOST_KEY_SIZE);
    if ((!same_key || digest != peer->certificate_digest) &&
        !ghost_wire_certificate_is_correct(game->server_key, game->id, body, member)) {
        signal->signature = TRACE_FORGED;
        signal->vouched = game->body_from_server || d->sender->game_digest == trace_digest(d->trace, body);
        return;
    }
    signal->signature = TRACE_AUTHENTIC;
    if (peer->has_key && !same_key) {
        signal->copy = COPY_DIFFERENT;
        peer->has_two_keys = true;
        return;
    }
    peer->has_key = true;
    peer->certificate_digest = digest;
    memcpy(peer->key, member->key, GHOST_KEY_SIZE);
}

void signal_take(const trace_datagram *d, const wire_signal *wire)
{
    trace_signal signal = {.wire = wire};
    wire_status_record status;
    if (wire->type == WIRE_MESSAGE) {
        signal.is_direct = wire->message.origin == d->header->sender;
    } else if (wire->type == WIRE_STATUS) {
        ghost_wire_get_status(d->opened, wire, &status);
        signal.status = &status;
        signal.is_direct = status.owner == d->header->sender;
    } else if (wire->type == WIRE_MEMBER) {
        signal.is_direct = wire->member.peer == d->header->sender;
        if (wire->member.certificate && !d->is_copy)
            test_certificate(d, &signal);
    } else if (wire->type == WIRE_GAME && !d->is_copy) {
        compare_game(d, &signal);
    }
    /* A run knows what its subject took, which says more of a forwarded copy than other copies can. */
    bool compared = !d->is_copy && (signal.is_direct || !d->run);
    if (compared && wire->type == WIRE_MESSAGE)
        take_message(d, &signal);
    else if (compared && signal.status)
        take_status(d, &signal);
    else
        TRACE_TELL(d->trace, signal, d, &signal);
    if (d->to && signal.status && signal.is_direct)
        run_note_own_status(d->run, &status);
}
