#include "advance.h"

#include "trace/ghost/listener.h"

submitted_move *run_find_submitted(const ghost_run *run, uint32_t frame)
{
    submitted_move *found = run->submitted;
    while (found && found->frame != frame)
        found = found->next;
    return found;
}

span run_due_frame(const ghost_run *run, ghost_time time)
{
    int64_t by_time = max_of(time / run->game->frame_period, 1);
    int64_t limit = max_of(frame_limit(run->game, time), 1);
    span due = {min_of(max_of(by_time, run->heard_at_start.low), limit),
                min_of(max_of(by_time, run->heard.high), limit)};
    for (size_t i = 0; i < run->members.count; i++)
        if (is_uncertain(member_at(run, i), time))
            due.high = limit;
    return due;
}

void release_oldest_submitted(ghost_run *run)
{
    submitted_move *played = run->submitted;
    if (!played)
        return;
    run->submitted = played->next;
    run->submitted_count--;
    trace_release(run->subject->game->trace, played);
}

/* `told` is what the application was told of it, or NULL. */
static void advance(ghost_run *run, uint32_t frame, const ghost_event *told)
{
    frames_in_flight *frames = run->frames;
    frames->advanced = frame;
    frames->played++;
    frames->last_wait = -1;
    if (told)
        frames->moved = (uint32_t)max_of(frames->moved, frame);
    for (size_t i = 0; told && i < told->move_count; i++) {
        run_member *other = member_find(run, told->moves[i].peer);
        if (other)
            other->last_shared = frame;
    }
    release_oldest_submitted(run);
}

/* Before its first frame a peer is at its first move. */
static void find_first_position(ghost_run *run)
{
    frames_in_flight *frames = run->frames;
    if (frames->flight && newest_frame(frames)->frame)
        return;
    frames->has_next_position = !frames->played && !frames->moved && run->submitted_count;
    if (frames->has_next_position)
        frames->next_position = run->submitted->position;
}

static void note_opened(ghost_run *run, uint32_t frame)
{
    submitted_move *opened = run_find_submitted(run, 0);
    run->frames->has_next_position = opened != NULL;
    if (!opened)
        return;
    opened->frame = frame;
    run->frames->next_position = opened->position;
}

static void open_on_trust(ghost_run *run, uint32_t frame, ghost_time time)
{
    frames_in_flight *frames = run->frames;
    own_frame before = *newest_frame(frames);
    if (frame <= before.frame)
        return;
    find_first_position(run);
    own_frame own = frames_find_flown(frames, frame, &run->past);
    own.opened_at = time;
    frames_take(frames, &own, &before, WIRE_COMMIT, time);
    frames->may_have_moved = true;
    note_opened(run, frame);
}

/* Where messages are missing, takes the application's word for the frames below these two. */
static void take_on_trust(ghost_run *run, const instant *at, uint64_t opened_below, uint64_t advanced_below)
{
    for (timeline_item *told = at->items; told; told = told->next) {
        const ghost_event *event = &told->event;
        if (told->kind != ITEM_EVENT || told->is_matched)
            continue;
        if (event->kind == GHOST_EVENT_OPENED && run->frames->flight && event->frame < opened_below) {
            told->is_matched = true;
            open_on_trust(run, event->frame, at->time);
        } else if (event->kind == GHOST_EVENT_ADVANCED && event->frame < advanced_below) {
            told->is_matched = true;
            advance(run, event->frame, event);
        }
    }
}

/* `next` is the message that follows the advance in this instant, or NULL. False if no advance was told. */
static bool advance_as_told(ghost_run *run, const instant *at, const wire_ghost_message *next)
{
    const own_frame *own = oldest_frame(run->frames);
    const ghost_event *told = instant_match(at, GHOST_EVENT_ADVANCED, 0);
    if (!told)
        return false;
    ghost_time wait = own->opened_at == TRACE_LONG_AGO ? -1 : at->time - own->opened_at;
    listener_of(run->subject)->advanced(run, at->time, wait, told, next);
    advance(run, own->frame, told);
    run->frames->last_wait = wait;
    return true;
}

static bool is_for_a_later_frame(const ghost_run *run, const wire_ghost_message *ghost)
{
    uint32_t frame = newest_frame(run->frames)->frame;
    for (size_t i = 0; i < ghost->grounds_count; i++)
        if (ghost->grounds[i].frame > frame)
            return true;
    return ghost->frame > frame;
}

/* The advance shows in no message, so it is put as late as the messages allow. */
static void advance_before_plain(ghost_run *run, const instant *at, const wire_ghost_message *ghost)
{
    uint32_t frame = newest_frame(run->frames)->frame;
    if (!is_open(run->frames) || !is_for_a_later_frame(run, ghost) || advance_as_told(run, at, ghost))
        return;
    listener_of(run->subject)->advance_untold(run, ghost);
    if (ghost->frame > frame)
        advance(run, frame, NULL);
}

static void advance_up_to(ghost_run *run, const instant *at, uint32_t last, const wire_ghost_message *next)
{
    while (is_open(run->frames) && oldest_frame(run->frames)->frame <= last && advance_as_told(run, at, next))
        continue;
}

void advance_before(ghost_run *run, const instant *at, const wire_ghost_message *ghost)
{
    const frames_in_flight *frames = run->frames;
    if (!run->issuer.in_sequence)
        take_on_trust(run, at, (uint64_t)ghost->frame + !ghost->play,
                      ghost->pipelined
                          ? min_of((int64_t)ghost->advanced + 1, (int64_t)ghost->frame + !ghost->play)
                          : ghost->frame);
    else if (!ghost->pipelined)
        advance_before_plain(run, at, ghost);
    else
        advance_up_to(run, at,
                      frames->may_have_moved ? ghost->advanced
                                             : (uint32_t)min_of(ghost->advanced, frames->moved),
                      ghost);
    find_first_position(run);
}

void advance_after(ghost_run *run, const instant *at, const issued_message *now)
{
    if (now->opens)
        note_opened(run, now->own.frame);
    advance_up_to(run, at, now->advanced, NULL);
}

static bool is_surely_ready(ghost_run *run, const own_frame *own, ghost_time time)
{
    for (size_t i = 0; i < run->members.count; i++) {
        const run_member *other = member_at(run, i);
        if (!ghost_wire_set_has(&run->issuer.sets.active, other->base.id) ||
            is_active_in(other->base.active_from, own->frame) == NO)
            continue;
        peer_sphere sphere = sphere_for(run->game, &other->live, own);
        if (is_uncertain(other, time) || both(is_awaited(&sphere), opposite(sphere.answered)) != NO)
            return false;
    }
    return true;
}

static void find_ready(ghost_run *run, ghost_time time)
{
    flight_log *flight = run->frames->flight;
    for (flown_frame *each = flown_after(flight, run->frames->moved); each;
         each = flown_after(flight, each->own.frame)) {
        if (each->ready_at == TRACE_FAR_OFF && !is_surely_ready(run, &each->own, time))
            return;
        each->ready_at = min_of(each->ready_at, time);
    }
}

void advance_at_end(ghost_run *run, const instant *at, bool is_complete)
{
    if (!is_complete) {
        take_on_trust(run, at, UINT64_MAX, UINT64_MAX);
        return;
    }
    advance_up_to(run, at, UINT32_MAX, NULL);
    find_ready(run, at->time);
}
