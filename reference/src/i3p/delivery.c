#include "i3p/delivery.h"

#include "i3p/peer.h"
#include "i3p/transmit.h"

enum {
    MESSAGE_FIXED_FIELDS = 3 /* origin and channel */
};

void ghost_delivery_init(i3p_delivery *delivery)
{
    *delivery = (i3p_delivery){.broadcast_at = I3P_LONG_AGO};
}

bool ghost_delivery_would_take(const ghost_i3p *peer, const i3p_member *origin, uint32_t number)
{
    return origin && ghost_receive_window_takes(&origin->received, number, peer->game.queue_limit);
}

static bool set_aside(ghost_i3p *peer, i3p_member *origin, const wire_signal *signal, i3p_message **block)
{
    if (!ghost_queue_reserve(&origin->received.queue, &peer->pool, signal->message.number))
        return false;
    if (!*block)
        *block = ghost_pool_acquire(&peer->pool, signal->whole.size);
    return *block;
}

bool ghost_delivery_prepare(ghost_i3p *peer, const wire_signal *signal, i3p_message **block)
{
    i3p_member *origin = i3p_find_member(peer, signal->message.origin);
    uint32_t number = signal->message.number;
    if (!ghost_delivery_would_take(peer, origin, number) || i3p_queue_get(&origin->received.queue, number))
        return true;
    return set_aside(peer, origin, signal, block);
}

/* DELIVER-1 */
static void deliver(ghost_i3p *peer, const i3p_member *origin, uint32_t number, i3p_message *message)
{
    peer->delivery.early_count--;
    if (message->channel != WIRE_CHANNEL_APPLICATION &&
        !(message->channel == WIRE_CHANNEL_GHOST && peer->upper.event))
        return;
    peer->stats.messages_delivered++;
    i3p_emit(peer, (i3p_queued_event){.kind = GHOST_EVENT_MESSAGE,
                                      .peer = origin->contact->id,
                                      .number = number,
                                      .message = message});
}

static void enforce_queue_limit(ghost_i3p *peer, i3p_queue *queue)
{
    if (queue->entry - queue->base > peer->game.queue_limit)
        ghost_queue_discard(queue, &peer->pool, queue->entry - peer->game.queue_limit);
}

/* DELIVER-2: the entry passes over all that was taken early. */
static void advance(ghost_i3p *peer, i3p_member *origin)
{
    i3p_queue *queue = &origin->received.queue;
    for (i3p_message *next; (next = i3p_queue_advance(queue));)
        deliver(peer, origin, queue->entry, next);
    enforce_queue_limit(peer, queue);
    i3p_matrix_set_entry(&peer->matrix, origin->view.column, queue->entry,
                         peer->now); /* MATRIX-1, MATRIX-2 */
    if (origin->relay.relayed_to)
        ghost_relay_pass_on(peer, origin);
}

static void describe(const ghost_i3p *peer, i3p_message *block, size_t size, const wire_message *message)
{
    block->stored_at = peer->now;
    block->size = (uint16_t)size;
    block->channel = message->channel;
    block->payload_size = (uint16_t)message->payload.size;
    block->payload_offset =
        (uint16_t)(size - message->payload.size - (i3p_is_signed(peer) ? WIRE_SIGNATURE_SIZE : 0));
}

bool ghost_delivery_take(ghost_i3p *peer, const wire_signal *signal, i3p_message **block,
                         ghost_peer_id sender)
{
    const wire_message *message = &signal->message;
    i3p_member *origin = i3p_find_member(peer, message->origin);
    if (!ghost_delivery_would_take(peer, origin, message->number))
        return false;
    i3p_note_news(&origin->membership, peer->now);
    i3p_receive_window_note_message(&origin->received, peer->now);
    /* Memory is missing only for an origin that this very datagram started. The message will come again. */
    if (i3p_queue_get(&origin->received.queue, message->number) || !set_aside(peer, origin, signal, block))
        return false;
    memcpy((*block)->signal, signal->whole.data, signal->whole.size);
    describe(peer, *block, signal->whole.size, message);
    ghost_queue_put(&origin->received.queue, message->number, *block);
    *block = NULL;
    peer->delivery.early_count++;
    peer->stats.messages_relayed += sender != message->origin;
    if (message->number != origin->received.queue.entry + 1)
        return false;
    advance(peer, origin);
    if (origin->leaver.is_leaving)
        ghost_leaving_settle(peer, origin);
    return true;
}

/* MEMBER-6 */
void ghost_delivery_start(ghost_i3p *peer, i3p_member *origin, uint32_t mark)
{
    uint32_t entry = mark > origin->contact->entry ? mark : origin->contact->entry;
    ghost_receive_window_start(&origin->received, &peer->pool, entry);
    ghost_matrix_new_version(peer);
    ghost_selection_owe_ack(peer, origin, true);
    i3p_emit(peer,
             (i3p_queued_event){.kind = GHOST_EVENT_STARTED, .peer = origin->contact->id, .number = entry});
}

static void report_gap(ghost_i3p *peer, const i3p_member *origin, uint32_t first, uint32_t last)
{
    if (first <= last)
        i3p_emit(peer, (i3p_queued_event){.kind = GHOST_EVENT_GAP,
                                          .peer = origin->contact->id,
                                          .number = first,
                                          .last_number = last});
}

/* DELIVER-4, MEMBER-8 */
void ghost_delivery_skip(ghost_i3p *peer, i3p_member *origin, uint32_t number)
{
    i3p_queue *queue = &origin->received.queue;
    if (number <= queue->entry)
        return;
    uint32_t first_missed = queue->entry + 1;
    for (uint32_t next = first_missed; next <= number && next <= queue->top; next++) {
        i3p_message *message = i3p_queue_get(queue, next);
        if (!message)
            continue;
        report_gap(peer, origin, first_missed, next - 1);
        deliver(peer, origin, next, message);
        first_missed = next + 1;
    }
    report_gap(peer, origin, first_missed, number);
    ghost_queue_discard(queue, &peer->pool, number);
    advance(peer, origin);
}

void ghost_delivery_drop_early(i3p_delivery *delivery, const i3p_member *origin)
{
    delivery->early_count -= ghost_receive_window_count_early(&origin->received);
}

/* DELIVER-5: a new message may push out one that a member lacks only if that one is a second old. */
bool ghost_delivery_is_full(ghost_i3p *peer)
{
    const i3p_queue *queue = &peer->delivery.queue;
    if (queue->entry - queue->base < peer->game.queue_limit)
        return false;
    return peer->now - i3p_queue_get(queue, queue->base + 1)->stored_at < I3P_SECOND &&
           ghost_forwarding_unneeded(peer, I3P_SELF) <= queue->base;
}

static i3p_message *encode(ghost_i3p *peer, const wire_message *message)
{
    size_t unsigned_size = MESSAGE_FIXED_FIELDS + wire_var_size(message->number) + message->payload.size;
    size_t body_size = unsigned_size + (i3p_is_signed(peer) ? WIRE_SIGNATURE_SIZE : 0);
    size_t size = wire_item_size(body_size);
    i3p_message *block = ghost_pool_acquire(&peer->pool, size);
    if (!block)
        return NULL;
    wire_writer writer = wire_writer_of(block->signal, size);
    wire_write_u8(&writer, WIRE_MESSAGE);
    wire_write_var(&writer, body_size);
    ghost_wire_write_message_body(&writer, message);
    if (i3p_is_signed(peer)) /* SIGNED-1 */
        ghost_wire_seal_signal(&peer->trust.key_pair, peer->game_id, block->signal, size);
    describe(peer, block, size, message);
    return block;
}

ghost_result ghost_delivery_broadcast(ghost_i3p *peer, uint8_t channel, wire_bytes payload)
{
    if (!i3p_is_playing(peer)) /* MEMBER-10 */
        return GHOST_ERROR_NOT_JOINED;
    if (payload.size > GHOST_MAX_PAYLOAD) /* DELIVER-5 */
        return GHOST_ERROR_TOO_LONG;
    if (channel == WIRE_CHANNEL_APPLICATION && ghost_delivery_is_full(peer))
        return GHOST_ERROR_QUEUE_FULL;
    return ghost_delivery_add(peer, channel, payload);
}

ghost_result ghost_delivery_add(ghost_i3p *peer, uint8_t channel, wire_bytes payload)
{
    i3p_queue *queue = &peer->delivery.queue;
    wire_message message = {.origin = peer->id, .channel = channel, .payload = payload};
    message.number = queue->entry + 1; /* DELIVER-3, DELIVER-6 */
    i3p_message *block =
        ghost_queue_reserve(queue, &peer->pool, message.number) ? encode(peer, &message) : NULL;
    if (!block)
        return GHOST_ERROR_NO_MEMORY;
    ghost_queue_put(queue, message.number, block);
    i3p_queue_advance(queue);
    i3p_matrix_set_own_entry(&peer->matrix, queue->entry); /* MATRIX-2 */
    enforce_queue_limit(peer, queue);
    peer->delivery.broadcast_at = peer->now;
    peer->stats.messages_broadcast++;
    for (i3p_slots rest = peer->membership.members; rest;)
        i3p_check_due_by(peer, i3p_next(peer, &rest), peer->now); /* FORWARD-6 */
    ghost_forwarding_watch(peer);
    if (message.number == WIRE_MAX_NUMBER)
        ghost_leaving_begin(peer);
    return GHOST_OK;
}
