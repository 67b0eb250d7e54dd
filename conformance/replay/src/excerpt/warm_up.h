/* The made-up past of a case that begins in mid-game.
 *
 * The implementation joins, and plays some frames standing where the subject stood. Those that the subject
 * played with start far enough off to be respawned, and walk to their places. Those that it had booted get
 * themselves booted. The others show no move until the last moment, so they stay ghosts. Each gives the
 * samples that its profile held.
 *
 * In a pipelined game a member that cannot start far enough off keeps pace until it is back in range. */
#ifndef REPLAY_WARM_UP_H
#define REPLAY_WARM_UP_H

#include "excerpt/builder.h"

typedef struct warm_up {
    builder *build;
    wire_ghost_message own;        /* the subject's last message; all zeros if it has none */
    ghost_point place, last_place; /* before its last frame, and after */
    int64_t steps;                 /* one frame_period each; the last is the frame of `own` */
    int64_t approach, boot_steps;  /* how many it takes to walk in, and to be booted */
    bool rejoins;                  /* members come back in range, and do not walk */
    ghost_time period, greeting;
    ghost_time lateness;   /* of the subject's frames, behind those that were due */
    bool has_clock_source; /* somebody's clock tells the implementation its first frame */
} warm_up;

/* It may be below 1, and then the subject does not play. */
static inline int64_t step_frame(const warm_up *past, int64_t step)
{
    return (int64_t)past->own.frame - past->steps + 1 + step;
}

/* The frames that are in flight when the case begins are not moved, or their waits would be too long. */
static inline ghost_time step_time(const warm_up *past, int64_t step)
{
    ghost_time lateness = step_frame(past, step) <= past->own.advanced ? past->lateness : 0;
    return past->build->begin - lateness - (past->steps - step) * past->period;
}

/* The number of the newest message that the subject had consumed when the case begins. Negative if it did
 * not follow that origin. */
int64_t consumed_before(const builder *build, const recorded_peer *origin);
/* Has the server introduce a member, and the member give a start mark. */
void warm_up_greet(warm_up *past, const recorded_peer *member, ghost_time time, int64_t start);
/* The serial for a made-up STATUS that is followed by `later` more of them. */
int64_t warm_up_serial(const warm_up *past, const recorded_peer *member, int64_t later);

/* warm_up_messages.c: what one member does in a game of Ghost. */
int64_t warm_up_steps_needed(warm_up *past, const recorded_peer *member);
void warm_up_plan_member(warm_up *past, const recorded_peer *member);

#endif
