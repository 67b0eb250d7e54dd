/* Witness mode: the advance of a frame, which shows in no message, and the moves that it hands over. */
#include "ghost/seat.h"

void advance_untold(seat *witness, uint32_t frame)
{
    witness->advanced = frame;
    witness->frames_played++;
    witness->last_wait = -1;
    submitted_move *played = witness->submitted;
    if (!played)
        return;
    witness->submitted = played->next;
    witness->submitted_count--;
    trace_release(witness->subject->game->trace, played);
}

static void take_advance(seat *witness, const ghost_event *told, uint32_t frame)
{
    advance_untold(witness, frame);
    witness->moved = (uint32_t)max_of(witness->moved, frame);
    for (size_t i = 0; i < told->move_count; i++) {
        member *other = (member *)pairs_find(&witness->members, told->moves[i].peer);
        if (other)
            other->last_shared = frame;
    }
}

bool advance_on_trust(seat *witness, const instant *at, uint32_t before)
{
    for (entry *told = at->entries; told; told = told->next) {
        if (told->kind == ENTRY_EVENT && !told->is_matched && told->event.kind == GHOST_EVENT_ADVANCED &&
            told->event.frame < before) {
            told->is_matched = true;
            take_advance(witness, &told->event, told->event.frame);
            return true;
        }
    }
    return false;
}

/* The advance of one frame, as it bears on one member. */
typedef struct handover {
    const ghost_move *given;
    bool is_active;
    fact awaited, is_right;
    fact is_near, holds_back; /* TEAM-5 */
    look view;
    fact has_move;
} handover;

static fact is_what_it_holds(const sight *state, uint32_t frame, handover *with)
{
    const played_move *move = NULL;
    with->has_move = with->is_active ? holds_move_for(state, frame, &move) : NO;
    if (with->has_move != YES || !with->given)
        return same(with->has_move, known(with->given));
    return known(is_same_place(move->position, with->given->position) &&
                 move->data == hash_of_data(with->given->data, with->given->data_size));
}

static void weigh_handover(const seat *witness, const member *other, bool is_offered, handover *with)
{
    const stance *own = &witness->run.playing;
    with->awaited = with->is_near = with->holds_back = YES;
    with->is_right = NO;
    for (size_t i = other->cursor_at_move; i < other->count; i++) {
        const sight *state = &other->states[i];
        with->view = look_at(witness->game, state, own);
        fact awaited = both(known(with->is_active), is_awaited(&with->view));
        fact is_teammate = known(is_offered && state->banned == NO &&
                                 sets_offer(state->evidence.sets, witness->subject->id));
        with->awaited = both(with->awaited, awaited);
        with->is_right =
            either(with->is_right, both(opposite(awaited), is_what_it_holds(state, own->frame, with)));
        with->is_near = all_of(with->is_near, both(known(with->is_active), opposite(is_teammate)),
                               with->view.in_team_radius);
        with->holds_back =
            all_of(with->holds_back, is_teammate, holds_back(witness, state, own, &witness->run.before));
    }
}

static void judge_handover(seat *witness, const member *other, const handover *with)
{
    uint32_t frame = witness->run.playing.frame;
    unsigned id = other->pair.id;
    if (with->awaited == YES) {
        judge_violated(witness->subject, REQ_LOCKSTEP_4, witness->run.packet,
                       "advanced frame %u while it awaited peer %u, which is active, %s", frame, id,
                       words_for_distance(witness->game, &with->view).text);
        return;
    }
    if (with->is_active && with->view.meets == YES)
        judge_held(witness->subject, REQ_LOCKSTEP_4);
    if (with->is_right != NO)
        return;
    const char *fault = "that is not the one it holds";
    if (!with->is_active)
        fault = "which is not active";
    else if (with->has_move == NO)
        fault = "though it holds none for that frame";
    if (with->given)
        judge_violated(witness->subject, REQ_LOCKSTEP_5, witness->run.packet,
                       "gave the application, for frame %u, a move of peer %u %s", frame, id, fault);
    else
        judge_violated(witness->subject, REQ_LOCKSTEP_5, witness->run.packet,
                       "did not give the application the move of active peer %u for frame %u", id, frame);
}

static void judge_moves_given(seat *witness, ghost_time time, const ghost_event *told,
                              const wire_ghost_message *next)
{
    const course *run = &witness->run;
    size_t accounted = 0;
    fact opponent_near = NO;
    ghost_peer_id behind = 0;
    for (size_t i = 0; i < witness->members.count; i++) {
        const member *other = member_at(witness, i);
        ghost_peer_id id = other->pair.id;
        const wire_grounds *change = next ? ghost_wire_grounds_for(next, id) : NULL;
        handover with = {.is_active = ghost_wire_set_has(&run->sets.active, id)};
        with.is_active &= !change || change->type != WIRE_DROP || change->frame > run->playing.frame;
        for (size_t m = 0; m < told->move_count; m++)
            with.given = told->moves[m].peer == id ? &told->moves[m] : with.given;
        accounted += with.given != NULL;
        if (is_blurred(other, time))
            continue;
        bool is_offered = ghost_wire_set_has(&run->sets.team, id);
        weigh_handover(witness, other, is_offered, &with);
        judge_handover(witness, other, &with);
        opponent_near =
            either(opponent_near,
                   both(with.is_near, known(is_offered || !ghost_wire_set_has(&witness->offers, id))));
        if (with.holds_back == YES && ghost_wire_set_has(&witness->offers, id))
            behind = id;
    }
    if (accounted != told->move_count)
        judge_violated(witness->subject, REQ_LOCKSTEP_5, run->packet,
                       "gave the application a move for frame %u twice, or from a peer that is no member",
                       run->playing.frame);
    bool has_stalled = witness->game->mode != GHOST_MODE_PLAIN_AS &&
                       time - run->playing.opened_at >= witness->game->stall_limit;
    if (opponent_near == YES && run->sets.team.count && !has_stalled)
        REQUIRE(witness->subject, REQ_TEAM_5, known(!behind), run->packet,
                "advanced frame %u with an opponent inside the team radius, while teammate %u is inside it "
                "with sets that are not current",
                run->playing.frame, behind);
}

bool advance_judge(seat *witness, const instant *at, const wire_ghost_message *next)
{
    const stance *own = &witness->run.playing;
    const ghost_event *told = instant_match(at, GHOST_EVENT_ADVANCED, 0);
    if (!told)
        return false;
    ghost_time wait = own->opened_at == TRACE_LONG_AGO ? -1 : at->time - own->opened_at;
    if (lacks_own_move(witness) && own->opened_at != TRACE_LONG_AGO)
        judge_violated(witness->subject, REQ_LOCKSTEP_4, witness->run.packet,
                       "advanced frame %u before it had issued its own move", own->frame);
    REQUIRE(witness->subject, REQ_LOCKSTEP_5,
            known(told->frame == own->frame && (wait < 0 || told->wait == wait)), witness->run.packet,
            "frame %u advanced after a wait of %s; the application was told frame %u and %s", own->frame,
            words_for_time(wait).text, told->frame, words_for_time(told->wait).text);
    judge_moves_given(witness, at->time, told, next);
    take_advance(witness, told, own->frame);
    witness->last_wait = wait;
    return true;
}
