/* Recovers what the subject's application did, from the subject's own messages. */
#include "recording/model.h"

static bool add(recording *game, ghost_time time, const judge_command *command)
{
    size_t at = list_rank(&game->commands, time, time);
    const case_command *room = list_add(&game->commands);
    if (!room)
        return false;
    case_command *commands = game->commands.items;
    memmove(commands + at + 1, commands + at, (game->commands.count - 1 - at) * sizeof *commands);
    commands[at] = (case_command){.time = time, .command = *command};
    return true;
}

static bool find_reveal(const recorded_peer *subject, const recorded_message *opening, uint32_t frame,
                        wire_move *move)
{
    wire_reveal reveal;
    if (!find_move_from(subject, opening->number, frame, &reveal) || reveal.frame != frame)
        return false;
    *move = reveal.move;
    return true;
}

/* A move is submitted at the instant of its opening. One that was committed has its position in the reveal.
 */
static bool read_move(const recording *game, const recorded_message *opening, wire_move *move)
{
    const recorded_peer *subject = game->subject;
    for (const recorded_message *each = opening; each < subject->messages.items + subject->messages.count;
         each++) {
        wire_ghost_message ghost;
        if (!read_ghost(game->subject, each, &ghost) || !ghost.play)
            continue;
        if (ghost.pipelined && ghost.play == WIRE_COMMIT)
            return find_reveal(subject, opening, ghost.frame, move);
        if (each != opening && ghost.play != WIRE_REVEAL)
            return false;
        if (is_move(&ghost)) {
            *move = ghost.move;
            return true;
        }
    }
    return false;
}

/* The frames of the subject's newest openings. */
typedef struct opened_frames {
    size_t count;
    uint32_t ring[GHOST_MAX_DEPTH];
} opened_frames;

/* Whether it had `depth` frames in flight already (PIPELINE-5). */
static bool note_opening(const recording *game, opened_frames *opened, const wire_ghost_message *opening)
{
    uint32_t *oldest = &opened->ring[opened->count++ % (size_t)max_of(game->parameters.depth, 1)];
    bool is_too_deep = opening->pipelined && *oldest > opening->advanced;
    *oldest = opening->frame;
    return is_too_deep;
}

/* One that a lawful peer refuses is submitted again in its turn. */
static bool add_move(recording *game, ghost_time time, const wire_move *move, bool is_too_deep)
{
    judge_command command = {.kind = JUDGE_DO_MOVE, .point = move->position, .data = move->data};
    if (is_too_deep && !add(game, time, &command))
        return false;
    if (is_too_deep)
        game->commands.items[list_rank(&game->commands, time, time) - 1].is_untimely = true;
    return add(game, time, &command);
}

static bool recover_from_messages(recording *game, ghost_time *last_issued)
{
    wire_set team = {0};
    wire_move move = {0};
    bool has_moved = false;
    opened_frames opened = {0};
    list_each(recorded_message, each, &game->subject->messages) {
        wire_ghost_message ghost;
        if (each->needed && each->channel == WIRE_CHANNEL_APPLICATION) {
            *last_issued = max_of(*last_issued, each->had_by);
            if (!add(game, each->had_by, &(judge_command){.kind = JUDGE_DO_BROADCAST, .data = each->payload}))
                return false;
        }
        if (!game->plays_ghost || !read_ghost(game->subject, each, &ghost))
            continue;
        ghost_time issued = unwrap(ghost.timestamp, each->seen);
        *last_issued = max_of(*last_issued, issued);
        if (!ghost_wire_sets_equal(&team, &ghost.team) &&
            !add(game, issued, &(judge_command){.kind = JUDGE_DO_TEAM, .peers = ghost.team}))
            return false;
        team = ghost.team;
        /* If the reveal never came, it stands still. */
        has_moved |= is_opening(&ghost) && read_move(game, each, &move);
        if (is_opening(&ghost) && has_moved &&
            !add_move(game, issued, &move, !each->made_up && note_opening(game, &opened, &ghost)))
            return false;
        /* After the move, since it may be for the frame that this message opens. */
        judge_command digest = {
            .kind = JUDGE_DO_DIGEST, .frame = ghost.digest_frame, .data = {ghost.digest, GHOST_DIGEST_SIZE}};
        if (ghost.digest_frame && !add(game, issued, &digest))
            return false;
    }
    return true;
}

bool commands_recover(recording *game)
{
    ghost_time last_issued = LONG_AGO;
    if (!recover_from_messages(game, &last_issued))
        return false;
    uint32_t changes = 0;
    list_each(recorded_status, each, &game->subject->statuses) {
        wire_status_record status;
        wire_reader body = wire_reader_of(each->body);
        ghost_wire_read_status(&body, game->trust, &status);
        if (status.leaving) {
            /* MEMBER-10: it may say so up to 2 s after it was told, but it has issued nothing since. */
            bool has_fallen_silent = game->plays_ghost && last_issued > LONG_AGO;
            return add(game, has_fallen_silent ? min_of(status.time, last_issued + 1) : status.time,
                       &(judge_command){.kind = JUDGE_DO_LEAVE});
        }
        if (game->plays_ghost || !status.has_cell || status.cell.frame == changes)
            continue;
        changes = status.cell.frame;
        if (!add(game, status.time, &(judge_command){.kind = JUDGE_DO_CELL, .point = status.cell.at}))
            return false;
    }
    return true;
}
