/* The subject as a peer: its records, and the order of a step. */
#include "run/model.h"

static void init_peer(known_peer *peer, ghost_peer_id id)
{
    peer->id = id;
    peer->now.accepted_at = peer->alive_at = peer->surely_news_at = peer->maybe_news_at = TRACE_LONG_AGO;

    peer->before = peer->now;
    peer->queue.uncertain_since = peer->far_since = peer->asking_since = TRACE_FAR_OFF;
    peer->first_entry_sent = peer->start_mark = UNKNOWN_ENTRY;
}

bool peer_begin(trace_run *run)
{
    subject_peer *model = run->peer = trace_allocate(run->trace, sizeof *model);
    if (!model)
        return false;
    init_peer(&model->own, WIRE_NOBODY);
    model->game = &run->self->game->parameters;
    model->final_entry = model->leapt_from = UNKNOWN_ENTRY;
    model->cell_answered_at = TRACE_FAR_OFF;
    duty_start(run, &model->request, NULL);
    return true;
}

void peer_release(trace_run *run)
{
    subject_peer *model = run->peer;
    known_peer *peer;
    for (uint32_t at = 0; (peer = id_map_next(&model->peers, &at));) {
        id_map_clear(run->trace, &peer->queue.messages, true);
        id_map_clear(run->trace, &peer->entries, true);
        number_set_clear(run->trace, &peer->messages_sent);
    }
    id_map_clear(run->trace, &model->peers, true);
    id_map_clear(run->trace, &model->own.queue.messages, true);
    id_map_clear(run->trace, &model->broadcasts.digests, true);
    id_map_clear(run->trace, &model->broadcasts.waiting, true);
    trace_release(run->trace, model);
}

known_peer *run_find_peer(const trace_run *run, ghost_peer_id id)
{
    return id == run->self->id ? &run->peer->own : id_map_get(&run->peer->peers, id);
}

known_peer *run_obtain_peer(trace_run *run, ghost_peer_id id)
{
    known_peer *peer = run_find_peer(run, id);
    if (peer)
        return peer;
    trace_peer *record = peer_obtain(run->self->game, id);
    peer = record ? id_map_obtain(run->trace, &run->peer->peers, id, sizeof *peer) : NULL;
    if (peer) {
        init_peer(peer, id);
        peer->peer = record;
    }
    return peer;
}

known_entry *run_obtain_entry(trace_run *run, known_peer *peer, ghost_peer_id origin)
{
    known_entry *known = id_map_get(&peer->entries, origin);
    if (known)
        return known;
    known = id_map_obtain(run->trace, &peer->entries, origin, sizeof *known);
    if (known)
        known->highest = known->before = known->ever = known->rumoured = UNKNOWN_ENTRY;
    return known;
}

void run_note_ignored(trace_run *run, trace_cause cause, uint8_t type, ghost_peer_id peer, uint32_t number)
{
    subject_peer *model = run->peer;
    const trace_packet *packet = &model->arrival->packet;
    model->ignored[model->ignored_count++ % RECENT_IGNORED] =
        (ignored_item){cause, type, peer, number, run->now, packet->number, packet->source};
}

void duty_start(trace_run *run, duty *owed, const known_peer *to)
{
    const trace_link *link = to ? link_find(run->self, to->id) : NULL;
    /* The datagram that met it last counts towards the rate limit's excuse for the next span. */
    uint64_t bytes = link ? link->bytes : 0;
    if (link && link->newest.time == run->now)
        bytes -= bytes < GHOST_MAX_DATAGRAM ? bytes : GHOST_MAX_DATAGRAM;
    *owed = (duty){.active = true, .since = run->now, .bytes = bytes, .packet = run->trace->packet};
}

bool trace_may_have_more(trace_peer *subject, ghost_peer_id origin)
{
    const trace_run *run = subject->game->trace->run;
    const known_peer *peer = run && run->peer ? run_find_peer(run, origin) : NULL;
    return peer && peer->queue.uncertain_since != TRACE_FAR_OFF;
}

ghost_time trace_cell_answered_at(trace_peer *subject)
{
    const trace_run *run = subject->game->trace->run;
    return run && run->peer ? run->peer->cell_answered_at : TRACE_FAR_OFF;
}

void peer_review_pause(trace_run *run)
{
    if (run->peer->phase == PHASE_JOINED)
        membership_review_removals(run);
    TRACE_TELL(run->trace, review, run, false);
}

static void remember_state(trace_run *run)
{
    subject_peer *model = run->peer;
    model->own.before = model->own.now;
    model->leapt_from = UNKNOWN_ENTRY;
    model->challenged_now = model->joined_now = model->stopped_now = false;
    model->told_pipelined_before = model->told_pipelined;
    memcpy(model->cookie_before, model->cookie, WIRE_COOKIE_SIZE);
    known_peer *peer;
    for (uint32_t at = 0; (peer = id_map_next(&model->peers, &at));) {
        peer->before = peer->now;
        peer->admitted_now = peer->removed_now = false;
        known_entry *known;
        for (uint32_t next = 0; peer->now.member && (known = id_map_next(&peer->entries, &next));) {
            ghost_peer_id origin = (ghost_peer_id)peer->entries.slots[next - 1].key;
            known->before = known->highest;
            known->lacked_column = peer->has_row && ghost_wire_row_column(&peer->row, origin) < 0;
        }
    }
}

bool run_has_leaving_status(const trace_run *run, const step_datagram *sent)
{
    wire_each_signal(signal, sent) {
        if (signal->type != WIRE_STATUS || signal->status.owner != run->self->id)
            continue;
        wire_status_record status;
        step_get_status(sent, signal, &status);
        if (status.leaving)
            return true;
    }
    return false;
}

static void leave_take_command(trace_run *run)
{
    run->self->leaving_at = run->now;
    for (size_t i = 0; i < run->peer->member_count; i++)
        run->peer->members[i]->owed_leaving_status = run->peer->members[i]->has_address;
}

static bool leave_is_announced(const trace_run *run)
{
    bool told = run->self->leaving_at != TRACE_FAR_OFF;
    for (const given_command *given = run->commands; given; given = given->next)
        told |= given->command.kind == TRACE_DO_LEAVE && !given->command.rejected;
    if (!told)
        return false;
    for (const step_datagram *sent = run->sent; sent; sent = sent->next)
        if (run_has_leaving_status(run, sent))
            return true;
    /* With nobody to tell, it may fall silent at once. */
    for (size_t i = 0; i < run->peer->member_count; i++)
        if (run->peer->members[i]->has_address &&
            !run_find_event(run, GHOST_EVENT_REMOVED, run->peer->members[i]->id))
            return false;
    return true;
}

static void take_command(trace_run *run, const trace_command *command)
{
    const subject_peer *model = run->peer;
    TRACE_TELL(run->trace, given, run, command);
    if (run->self->leaving_at != TRACE_FAR_OFF)
        return;
    bool taken = !command->rejected;
    if (taken && command->kind == TRACE_DO_BROADCAST)
        queue_take_broadcast(run, command);
    else if (taken && command->kind == TRACE_DO_LEAVE)
        leave_take_command(run);
    else if (taken && command->kind == TRACE_DO_CELL && model->game->cell_size &&
             model->phase == PHASE_JOINED)
        cells_move(run, command->point);
    TRACE_TELL(run->trace, command, run->self, command);
}

/* The standard does not say whether one whose cell has become a neighbour must first be heard of again. */
static bool admit_by_cell(trace_run *run, ghost_peer_id id)
{
    known_peer *peer = run_find_peer(run, id);
    if (!peer || peer == &run->peer->own || peer->now.member || !run->peer->game->cell_size)
        return false;
    membership_consider(run, peer, false);
    return peer->now.member;
}

static void take_events(trace_run *run)
{
    subject_peer *model = run->peer;
    for (size_t i = model->member_count; i-- > 0;)
        if (i < model->member_count && model->members[i]->queue.uncertain_since != TRACE_FAR_OFF)
            deliver_advance(run, model->members[i]);
    for (const reported_event *reported = run->events; reported; reported = reported->next)
        if (reported->event.kind >= GHOST_EVENT_ADVANCED)
            TRACE_TELL(run->trace, event, run->self, &reported->event);
    membership_review_removals(run);
    for (reported_event *reported = run->events; reported; reported = reported->next) {
        const ghost_event *event = &reported->event;
        if (!reported->matched && !(event->kind == GHOST_EVENT_MEMBER && admit_by_cell(run, event->peer)))
            TRACE_TELL(run->trace, undue, run, event);
    }
}

static bool is_in_game(const subject_peer *model)
{
    return model->phase == PHASE_JOINED || model->phase == PHASE_RETIRED;
}

void peer_settle(trace_run *run)
{
    subject_peer *model = run->peer;
    trace *traffic = run->trace;
    remember_state(run);
    if (model->phase == PHASE_JOINED && leave_is_announced(run))
        model->phase = PHASE_RETIRED;
    if (is_in_game(model))
        TRACE_TELL(run->trace, step, run->self, run->now);
    if (model->phase == PHASE_JOINED) {
        queue_release(run);
        cells_foresee_move(run);
    }
    for (step_datagram *arrival = run->arrived; arrival && !traffic->failure[0]; arrival = arrival->next) {
        traffic->packet = arrival->packet.number;
        if (model->phase == PHASE_JOINING || model->phase == PHASE_JOINED)
            arrival_take(run, arrival);
    }
    if (traffic->failure[0])
        return;
    for (const given_command *given = run->commands; given && is_in_game(model); given = given->next)
        take_command(run, &given->command);
    if (model->phase == PHASE_JOINED) {
        cells_finish_move(run);
        queue_note_rows(run);
        take_events(run);
        queue_release(run);
    }
    for (step_datagram *sent = run->sent; sent && !traffic->failure[0]; sent = sent->next)
        sent_take(run, sent);
    traffic->packet = run->newest_packet;
    TRACE_TELL(traffic, review, run, true);
    if (is_in_game(model) && !traffic->failure[0])
        TRACE_TELL(run->trace, settle, run->self, run->now);
}
