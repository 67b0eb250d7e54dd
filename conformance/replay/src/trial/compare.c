/* Holds an implementation's decisions against those of the recorded peer. */
#include "trial/incident.h"

enum {
    /* Deliveries this close in time are the same. */
    DELIVERY_SLACK = 50000
};

/* Those in `set` and not in `other` that the message gives no grounds for: the capture lacks the one that
 * did. */
static bool add_unexplained(decision_list *list, const wire_set *set, const wire_set *other,
                            const wire_ghost_message *message, decision change)
{
    for (size_t i = 0; i < set->count; i++) {
        const wire_grounds *grounds = ghost_wire_grounds_for(message, set->ids[i]);
        change.peer = set->ids[i];
        change.is_pipelined = message->pipelined;
        bool is_explained = change.kind != GHOST_EVENT_BAN && grounds && grounds->type != WIRE_VIEW;
        if (!ghost_wire_set_has(other, change.peer) && !is_explained && !add_decision(list, change))
            return false;
    }
    return true;
}

static bool add_decisions(const recording *game, decision_list *list, const wire_ghost_message *before,
                          const wire_ghost_message *message, ghost_time time)
{
    ghost_time leeway = time - unwrap(before->timestamp, time);
    if (!add_unexplained(list, &message->banned, &before->banned, message,
                         (decision){.time = time, .kind = GHOST_EVENT_BAN, .leeway = leeway}) ||
        !add_unexplained(list, &before->active, &message->active, message,
                         (decision){.time = time, .kind = GHOST_EVENT_DROP, .leeway = leeway}) ||
        !add_unexplained(list, &message->active, &before->active, message,
                         (decision){.time = time, .kind = GHOST_EVENT_RESPAWN, .leeway = leeway}))
        return false;
    for (const wire_grounds *each = message->grounds; each < message->grounds + message->grounds_count;
         each++) {
        bool is_drop = each->type == WIRE_DROP;
        if (each->type != WIRE_VIEW &&
            !add_decision(list, (decision){.time = time,
                                           .kind = is_drop ? GHOST_EVENT_DROP : GHOST_EVENT_RESPAWN,
                                           .peer = each->peer,
                                           .reason = is_drop ? each->reason : 0,
                                           .frame = each->frame,
                                           .is_first = !before->frame,
                                           .is_pipelined = message->pipelined,
                                           .in_range = !is_drop && respawn_is_in_range(game, each, time)}))
            return false;
    }
    return true;
}

bool list_recorded_decisions(const recording *game, ghost_time begin, ghost_time end, decision_list *list,
                             ghost_time *until)
{
    wire_ghost_message before = {.timestamp = (uint32_t)game->begin};
    bool has_before = game->has_join;
    *until = LONG_AGO;
    list_each(recorded_message, each, &game->subject->messages) {
        wire_ghost_message message;
        if (each->made_up || !read_ghost(game->subject, each, &message))
            continue;
        *until = unwrap(message.timestamp, each->seen);
        if (has_before && *until > begin && *until <= end &&
            !add_decisions(game, list, &before, &message, *until))
            return false;
        before = message;
        has_before = true;
    }
    return true;
}

/* A ban and the drop that it causes come in either order, so each has a lane of its own. */
static int lane_of(const decision *each)
{
    return 4 * each->peer + (each->kind == GHOST_EVENT_BAN ? 1 : each->kind == GHOST_EVENT_MESSAGE ? 2 : 0);
}

static int by_lane(const void *left, const void *right)
{
    const decision *a = left;
    const decision *b = right;
    if (lane_of(a) != lane_of(b))
        return order_of(lane_of(a), lane_of(b));
    if (a->time != b->time)
        return order_of(a->time, b->time);
    if (a->number != b->number)
        return order_of(a->number, b->number);
    return a->frame != b->frame ? order_of(a->frame, b->frame) : order_of(b->kind, a->kind);
}

static void note_difference(comparison *result, const decision *recorded, const decision *made)
{
    ghost_time time = min_of(recorded ? recorded->time : FAR_AHEAD, made ? made->time : FAR_AHEAD);
    if (result->differs && result->time <= time)
        return;
    result->differs = true;
    result->time = time;
    result->was_recorded = recorded;
    result->was_made = made;
    result->as_recorded = recorded ? *recorded : (decision){0};
    result->as_made = made ? *made : (decision){0};
}

static bool is_repeated(const recording *game, const decision *recorded, const decision *made)
{
    if (recorded->kind != made->kind || lane_of(recorded) != lane_of(made))
        return false;
    if (!recorded->frame)
        return made->time <= recorded->time + game->parameters.frame_period &&
               made->time >= recorded->time - recorded->leeway;
    return recorded->frame == made->frame && recorded->reason == made->reason;
}

static void compare_decisions(const recording *game, const decision_list *recorded, const decision_list *made,
                              comparison *result)
{
    result->recorded = recorded->count;
    for (size_t r = 0, m = 0; r < recorded->count || m < made->count;) {
        const decision *a = r < recorded->count ? &recorded->items[r] : NULL;
        const decision *b = m < made->count ? &made->items[m] : NULL;
        if (a && b && is_repeated(game, a, b)) {
            result->repeated++;
        } else {
            int order = !a ? 1 : !b ? -1 : by_lane(a, b);
            bool correspond = a && b && lane_of(a) == lane_of(b) && a->kind == b->kind;
            note_difference(result, order <= 0 || correspond ? a : NULL, order > 0 || correspond ? b : NULL);
            a = order <= 0 ? a : NULL;
            b = order > 0 ? b : NULL;
        }
        r += a != NULL;
        m += b != NULL;
    }
}

static void compare_deliveries(const recording *game, ghost_time begin, ghost_time end,
                               const decision_list *made, comparison *result)
{
    size_t next = 0;
    list_each(peer_slot, slot, &game->peers) {
        list_each(recorded_message, each, &slot->peer->messages) {
            if (slot->peer == game->subject || each->channel != WIRE_CHANNEL_APPLICATION || !game->sent.count)
                continue;
            decision recorded = {.time = each->consumed,
                                 .kind = GHOST_EVENT_MESSAGE,
                                 .peer = slot->peer->id,
                                 .number = (uint32_t)each->number};
            while (next < made->count &&
                   (made->items[next].peer < recorded.peer ||
                    (made->items[next].peer == recorded.peer && made->items[next].number < recorded.number)))
                next++;
            const decision *delivered = next < made->count ? &made->items[next] : NULL;
            if (delivered && (delivered->peer != recorded.peer || delivered->number != recorded.number))
                delivered = NULL;
            bool was_delivered = each->needed && each->consumed > begin;
            if (delivered ? delivered->time + DELIVERY_SLACK < each->absent_until ||
                                (was_delivered && delivered->time > each->had_by + DELIVERY_SLACK)
                          : was_delivered && each->had_by + DELIVERY_SLACK <= end)
                note_difference(result, was_delivered ? &recorded : NULL, delivered);
        }
    }
}

static void describe(comparison *result)
{
    char recorded[DIFFERENCE_TEXT_SIZE / 2 - 24] = "does not";
    char made[DIFFERENCE_TEXT_SIZE / 2 - 24] = "does not";
    if (result->was_recorded)
        describe_decision(&result->as_recorded, recorded, sizeof recorded);
    if (result->was_made)
        describe_decision(&result->as_made, made, sizeof made);
    if (result->was_recorded)
        snprintf(result->text, sizeof result->text, "the recorded peer %s; the implementation %s", recorded,
                 made);
    else
        snprintf(result->text, sizeof result->text, "the implementation %s; the recorded peer %s", made,
                 recorded);
}

bool recording_compare(const recording *game, ghost_time begin, ghost_time end, const decision_list *made,
                       comparison *result)
{
    *result = (comparison){0};
    decision_list recorded = {0};
    decision_list changes = {0};
    decision_list deliveries = {0};
    ghost_time until;
    bool listed = list_recorded_decisions(game, begin, end, &recorded, &until);
    list_each(decision, each, made) {
        bool is_change = each->kind == GHOST_EVENT_DROP || each->kind == GHOST_EVENT_RESPAWN ||
                         each->kind == GHOST_EVENT_BAN;
        if (each->time > begin && is_change && each->time <= until)
            listed = listed && add_decision(&changes, *each);
        if (each->time > begin && each->kind == GHOST_EVENT_MESSAGE)
            listed = listed && add_decision(&deliveries, *each);
    }
    list_sort(&recorded, by_lane);
    list_sort(&changes, by_lane);
    list_sort(&deliveries, by_lane);
    compare_decisions(game, &recorded, &changes, result);
    compare_deliveries(game, begin, end, &deliveries, result);
    if (result->differs)
        describe(result);
    free(recorded.items);
    free(changes.items);
    free(deliveries.items);
    return listed;
}
