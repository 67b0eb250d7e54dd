/* A recorded peer's entries for the origins whose messages it gets from the implementation alone. */
#include "play/player.h"

forwarded_queue *remote_peer_queue(const remote_peer *peer, ghost_peer_id origin)
{
    list_each(forwarded_queue, each, &peer->queues)
        if (each->origin == origin)
            return each;
    return NULL;
}

/* They are followed from the start, since a row may have shown more before their condition comes. */
void remote_peer_find_queues(player *game, remote_peer *peer)
{
    list_each(const case_condition, each, &game->test->conditions) {
        if (each->peer != peer->id || !each->origin || remote_peer_queue(peer, each->origin))
            continue;
        forwarded_queue *added = player_allocated(game, list_add(&peer->queues));
        if (added)
            *added = (forwarded_queue){.origin = each->origin, .ack = CASE_ACK_KEEP};
    }
}

static void advance(forwarded_queue *queue)
{
    size_t used = 0;
    int64_t step = queue->ack == CASE_ACK_RECEIVED;
    for (; used < queue->early.count && queue->early.items[used].number <= queue->entry + step; used++)
        queue->entry = max_of(queue->entry, queue->early.items[used].number);
    queue->early.count -= used;
    if (used)
        memmove(queue->early.items, queue->early.items + used, queue->early.count * sizeof(early_message));
}

void remote_peer_take_forwarded(player *game, remote_peer *peer, message_id message)
{
    forwarded_queue *queue = remote_peer_queue(peer, message.origin);
    if (!queue || message.number <= queue->entry ||
        message.number > queue->entry + game->test->subject.game.queue_limit)
        return;
    size_t at = list_rank(&queue->early, number, message.number);
    if ((at && queue->early.items[at - 1].number == message.number) ||
        !player_allocated(game, list_add(&queue->early)))
        return;
    early_message *early = queue->early.items;
    memmove(early + at + 1, early + at, (queue->early.count - 1 - at) * sizeof *early);
    early[at].number = message.number;
    advance(queue);
}

static int64_t current_entry(forwarded_queue *queue, uint32_t recorded)
{
    if (queue->ack == CASE_ACK_KEEP || !queue->is_shown)
        queue->entry = max_of(queue->entry, recorded);
    queue->is_shown = true;
    advance(queue);
    return queue->entry;
}

/* MATRIX-3: a row that arrives late lies between those that were made before and after it. */
uint32_t forwarded_own_entry(player *game, forwarded_queue *queue, uint32_t recorded, ghost_time time)
{
    if (recorded == WIRE_NO_ENTRY)
        return recorded;
    size_t at = list_rank(&queue->shown, time, time);
    int64_t entry = current_entry(queue, recorded);
    if (at < queue->shown.count)
        entry =
            min_of(max_of(recorded, at ? queue->shown.items[at - 1].entry : 0), queue->shown.items[at].entry);
    else if (player_allocated(game, list_add(&queue->shown)))
        queue->shown.items[at] = (shown_entry){time, entry};
    return (uint32_t)entry;
}

uint32_t forwarded_relayed_entry(forwarded_queue *queue, uint32_t recorded)
{
    return recorded == WIRE_NO_ENTRY ? recorded : (uint32_t)min_of(current_entry(queue, recorded), recorded);
}
