/* `ghost demo`. The server and each bot are processes of their own, and send a copy of each datagram that
 * they send down one pipe. The first process writes the capture from that, reads in it what has happened, and
 * goes to the next scene only when the capture holds what this one is for. So no timing decides what the
 * capture shows. */
#ifndef CLI_DEMO_H
#define CLI_DEMO_H

#include "common/udp_frame.h"
#include "hosting/trust_options.h"
#include "narrator.h"
#include "trace/memory.h"

#include <ghost/ghost.h>
#include <ghost/udp.h>
#include <stdatomic.h>

enum {
    DEMO_MIN_PEERS = 3, /* one to send, one to lack and one to forward */
    DEMO_MAX_PEERS = GHOST_MAX_MEMBERS + 1,
    /* The two whose links are impaired. */
    HERO = 1,
    RIVAL = 2
};

typedef enum demo_scene {
    SCENE_JOIN,
    SCENE_LOCKSTEP,
    SCENE_CUT,
    SCENE_LAG,
    SCENE_HEAL,
    SCENE_LEAVE
} demo_scene;

/* Fixed before any process starts. */
typedef struct demo_plan {
    int peers;
    ghost_time duration;
    trust_options trust;
    ghost_policy policy;
    ghost_game game;
    ghost_settings ghost;
    ghost_time lag;
    ghost_address addresses[DEMO_MAX_PEERS + 1]; /* by id; 0 is the server */
    atomic_int *scene;                           /* in memory that all share */
} demo_plan;

/* Goes down the pipe in one write, followed by its bytes. */
typedef struct demo_report {
    ghost_time time;
    ghost_address source, destination;
    uint16_t size;
} demo_report;

/* process.c: one process. Its socket is opened beforehand, so that a port in use stops the demo before it
 * starts. */
typedef struct demo_process {
    const demo_plan *plan;
    ghost_peer_id id; /* 0 is the server */
    ghost_udp *udp;
    int reports;
    bool orphaned;
} demo_process;

bool demo_process_open(demo_process *process, const ghost_address *local, error_line *error);
bool demo_process_run(demo_process *process, error_line *error);

/* story.c: what the capture shows so far. */
typedef struct demo_story {
    const demo_plan *plan;
    trace *traffic;
    narrator voice;
    demo_scene scene;
    bool scene_done; /* the capture holds what this scene is for */
    int joined;
    int cycle, cycles, retakes;
    ghost_time began, scene_began;
    uint64_t packets, reveals, forwards, boots, respawns;
    struct origin_story {
        uint32_t newest;
        bool duels;      /* of the hero and the rival: it plays with the other */
        uint64_t booted; /* bit i: peer i + 1 */
    } origins[DEMO_MAX_PEERS + 1];
} demo_story;

/* The story must not move after this. Release it even if this fails. */
bool demo_story_begin(demo_story *story, const demo_plan *plan, narrator voice, error_line *error);
void demo_story_release(demo_story *story);
void demo_story_read(demo_story *story, const udp_datagram *datagram);
/* Goes on to the next scene when it is time. Fails if a scene is long overdue, or the trace has failed. */
bool demo_story_advance(demo_story *story, error_line *error);
void demo_story_stop_early(demo_story *story);
void demo_story_sum_up(const demo_story *story, const char *capture_path);

/* supervisor.c: runs the processes, and leaves none behind. `capture_path` may be NULL. */
bool demo_run(demo_plan *plan, const char *capture_path, bool quiet, error_line *error);

#endif
