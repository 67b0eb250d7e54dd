/* The scored policy, after section 4 of the I3P paper. docs/games/selection.md gives the reasoning.
 *
 * A copy of a message is worth  risk x (newness + recovery x time stuck) / (1 + popularity x other senders),
 * where the risk is the chance that no copy sent so far will arrive. It is sent if that covers its cost in
 * bytes. A message that is new to the member, or known to be lost, always goes. */
#include "i3p/peer.h"

enum {
    MOST_URGENT_COPIES = 8,              /* after which a long backlog gives its later messages their turn */
    PIPELINED_COPIES = 3,                /* with two, some link of a fight loses both in one frame of forty */
    REPEATS_TAKE = 50 * I3P_MILLISECOND, /* three frames, after which the loss of all can show */
    UNPROVEN_DATAGRAMS = 128, /* until then a link that reports no loss is taken to have a little */
    PIPELINED_UNPROVEN_DATAGRAMS = 1024, /* a first loss with no repeat would hold up every peer */
    REFERENCE_ROUND_TRIP = 100 * I3P_MILLISECOND,
    /* A row shows only the first message that is missing. This many bytes from there are taken for lost too.
     */
    REPAIR_SPAN = 4096,
    CONGESTED_REPAIR_SPAN = 300
};

/* What the member lacks of one origin, as it stands now. */
typedef struct backlog {
    i3p_send_window *window;
    const i3p_queue *queue;
    uint32_t top; /* the last message that may go */
    uint32_t last_repairable;
    uint8_t origin;
    double value; /* of a copy that is certain to be needed */
} backlog;

/* The link, as it stands now. */
typedef struct link_state {
    double loss;
    ghost_time lost_before; /* a copy sent earlier has been passed by an echo */
    ghost_time timeout;     /* after which an answer is overdue */
    uint32_t copies;        /* of a pipelined Ghost message */
    bool reachable, congested, urgent, may_repeat;
} link_state;

static const double unproven_loss = 0.01;

static double expected_loss(const ghost_i3p *peer, const i3p_member *member)
{
    uint32_t unproven = peer->pipelined ? PIPELINED_UNPROVEN_DATAGRAMS : UNPROVEN_DATAGRAMS;
    if (!member->reports.losses[I3P_SELF] && member->contact->link.sent_number < unproven)
        return unproven_loss;
    return member->reports.losses[I3P_SELF] * (1.0 / I3P_LOSS_SCALE);
}

static link_state assess_link(const ghost_i3p *peer, const i3p_member *member)
{
    const i3p_quality *quality = &member->quality;
    link_state link = {.loss = expected_loss(peer, member),
                       .lost_before =
                           quality->echoed_sent_at - 2 * quality->deviation, /* allows for reordering */
                       .timeout = ghost_quality_round_trip(&member->quality) + 4 * quality->deviation +
                                  peer->game.ack_deadline,
                       .reachable = i3p_is_reachable(peer, member->contact),
                       .congested = peer->now <= quality->congested_until,
                       .urgent = ghost_selection_is_urgent(peer, member)};
    /* If a repair would come after max_wait, the loss of every copy is a boot, and must be rarer still. */
    ghost_time repair = REPEATS_TAKE + 2 * ghost_quality_shortest_round_trip(quality);
    link.copies = PIPELINED_COPIES + (repair > peer->upper.parameters.max_wait);
    /* Near the rate limit, a repeat would only take the place of something that is needed. */
    link.may_repeat = link.reachable && !link.congested && (link.loss > 0 || link.urgent) &&
                      !ghost_link_is_busy(&member->contact->link, peer->now, peer->game.rate_limit);
    return link;
}

static double value_of(const ghost_i3p *peer, const i3p_member *member, const link_state *link,
                       const backlog *it)
{
    const ghost_i3p_settings *terms = &peer->settings;
    double value = terms->newness;
    /* On a long link a loss holds up more messages, each for longer. */
    double length =
        (double)ghost_quality_shortest_round_trip(&member->quality) * (1.0 / REFERENCE_ROUND_TRIP);
    if (length > 1)
        value *= length * length;
    ghost_time stuck_for =
        peer->now - i3p_queue_get(it->queue, it->window->floor + 1)->stored_at - link->timeout;
    if (stuck_for > 0)
        value += (double)terms->recovery * (double)stuck_for / I3P_MILLISECOND;
    if (it->origin != I3P_SELF && i3p_has(member->view.hears, it->origin))
        value /= 1 + terms->popularity / 100.0;
    return value;
}

static uint32_t last_repairable(const link_state *link, const backlog *it)
{
    size_t span = link->congested ? CONGESTED_REPAIR_SPAN : REPAIR_SPAN;
    uint32_t last = it->window->floor;
    if (i3p_queue_get(it->queue, last + 1)->stored_at >= link->lost_before)
        return last; /* the usual case: no echo has passed any of them */
    for (size_t bytes = 0; bytes < span && last < it->window->sent;)
        bytes += i3p_queue_get(it->queue, ++last)->size;
    return last;
}

/* False if the window has nothing that the member lacks. */
static bool assess_backlog(ghost_i3p *peer, i3p_member *member, const link_state *link, uint8_t origin,
                           backlog *it)
{
    i3p_send_window *window = member->selection.windows[origin];
    bool is_optional = origin != I3P_SELF && i3p_has(member->view.hears, origin);
    if (peer->now > window->until || (link->congested && is_optional)) {
        i3p_selection_close_window(&member->selection, origin);
        return false;
    }
    const i3p_queue *queue = i3p_queue_of(peer, origin);
    uint32_t floor = ghost_selection_floor(peer, member, origin);
    if (floor >= queue->entry)
        return false;
    *it = (backlog){.window = window, .queue = queue, .origin = origin};
    it->top = ghost_send_window_move(window, &peer->settings.allocator, floor, queue->entry);
    it->last_repairable = last_repairable(link, it);
    it->value = value_of(peer, member, link, it);
    return it->top > floor;
}

static bool repeat_pays(const ghost_i3p *peer, const link_state *link, const backlog *it, uint32_t number,
                        uint32_t extra_cost)
{
    uint32_t count = i3p_copies_of(it->window, number)->count;
    if (count > peer->settings.max_repeats)
        return false;
    double worth = it->value;
    while (count--)
        worth *= link->loss;
    return worth >= (double)i3p_queue_get(it->queue, number)->size + extra_cost;
}

/* Silence counts only against the oldest message. Its answer then tells of the rest. */
static ghost_time lost_at(const link_state *link, const backlog *it, uint32_t number)
{
    ghost_time last_at = i3p_copies_of(it->window, number)->last_at;
    if (last_at < link->lost_before && number <= it->last_repairable)
        return last_at;
    return number == it->window->floor + 1 && link->reachable ? last_at + link->timeout : GHOST_NEVER;
}

static ghost_time backlog_due(const ghost_i3p *peer, const i3p_member *member, const link_state *link,
                              const backlog *it)
{
    if (it->window->sent < it->top)
        return peer->now; /* FORWARD-6, FORWARD-9 */
    ghost_time due = GHOST_NEVER;
    /* While messages keep coming, a repair can ride with the next. */
    bool can_share = !link->urgent && ghost_selection_is_streaming(peer);
    ghost_time repairs_from =
        can_share ? peer->delivery.broadcast_at + peer->settings.repeat_wait + 1 : I3P_LONG_AGO;
    if (link->urgent && link->may_repeat) /* FORWARD-7 */
        due = member->contact->link.sent_at + peer->settings.urgent_interval;
    for (uint32_t number = it->window->floor + 1; number <= it->top; number++) {
        due = min_of(due, max_of(lost_at(link, it, number), repairs_from));
        ghost_time repeat_at = i3p_copies_of(it->window, number)->last_at + peer->settings.repeat_wait;
        if (link->may_repeat && repeat_at < due &&
            repeat_pays(peer, link, it, number, peer->settings.header_cost))
            due = repeat_at;
    }
    return due;
}

static ghost_time scored_due(ghost_i3p *peer, i3p_member *member)
{
    link_state link = assess_link(peer, member);
    ghost_time due = GHOST_NEVER;
    backlog it;
    for (i3p_slots rest = member->selection.open_windows; rest;)
        if (assess_backlog(peer, member, &link, i3p_pop(&rest), &it))
            due = min_of(due, backlog_due(peer, member, &link, &it));
    return due;
}

static bool is_worth_repeating(const ghost_i3p *peer, const link_state *link, const backlog *it,
                               uint32_t number)
{
    const i3p_copies *copies = i3p_copies_of(it->window, number);
    if (!link->may_repeat || copies->last_at == peer->now)
        return false;
    if (link->urgent && (number == it->window->floor + 1 || copies->count < MOST_URGENT_COPIES))
        return true;
    /* FORWARD-7: a late message would hold up every frame in flight, at every peer. */
    if (peer->pipelined && copies->count < link->copies && copies->count <= peer->settings.max_repeats &&
        i3p_queue_get(it->queue, number)->channel == WIRE_CHANNEL_GHOST)
        return true;
    return repeat_pays(peer, link, it, number, 0);
}

/* Oldest first, since delivery is in order. */
static void fill_from(ghost_i3p *peer, const link_state *link, const backlog *it, wire_writer *writer)
{
    i3p_send_window *window = it->window;
    for (uint32_t number = window->floor + 1; number <= it->top; number++) {
        bool needed = number > window->sent || lost_at(link, it, number) <= peer->now;
        if (!needed && !is_worth_repeating(peer, link, it, number))
            continue;
        if (!ghost_forwarding_write_message(peer, writer, it->origin, i3p_queue_get(it->queue, number)))
            return;
        i3p_send_window_note_copy(window, number, needed, peer->now);
    }
}

static void scored_fill(ghost_i3p *peer, i3p_member *member, wire_writer *writer)
{
    link_state link = assess_link(peer, member);
    backlog ranked[I3P_SLOTS];
    size_t count = 0;
    backlog it;
    for (i3p_slots rest = member->selection.open_windows; rest;) {
        if (!assess_backlog(peer, member, &link, i3p_pop(&rest), &it))
            continue;
        size_t place = count++;
        for (; place && ranked[place - 1].value < it.value; place--)
            ranked[place] = ranked[place - 1];
        ranked[place] = it;
    }
    for (size_t i = 0; i < count; i++)
        fill_from(peer, &link, &ranked[i], writer);
}

const i3p_policy ghost_policy_scored = {scored_due, scored_fill};
