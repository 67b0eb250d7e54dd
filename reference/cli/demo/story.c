/* Reads the game from its trace, tells it, and decides when each scene ends. */
#include "demo/demo.h"
#include "support/address.h"
#include "trace/trace.h"
#include "wire/ghost_message.h"

#include <inttypes.h>
#include <math.h>

enum {
    CYCLE_LENGTH = 10000000, /* a longer game goes through the scenes again and again */
    PATIENCE = 60000000,
    MAX_RETAKES = 10 /* in one cycle */
};

static const struct {
    int ends_at_percent; /* of the cycle, at the earliest */
    const char *awaited;
} scenes[] = {
    [SCENE_JOIN] = {0, "the bots did not all join"},
    [SCENE_LOCKSTEP] = {20, "peers 1 and 2 never played in lockstep"},
    [SCENE_CUT] = {40, "no message was forwarded round the cut link"},
    [SCENE_LAG] = {60, "the slow peer was not booted"},
    [SCENE_HEAL] = {100, "the booted peer was not respawned"},
};

static bool are_the_pair(ghost_peer_id a, ghost_peer_id b)
{
    return (a == HERO && b == RIVAL) || (a == RIVAL && b == HERO);
}

static uint64_t bit_of(ghost_peer_id peer)
{
    return peer <= DEMO_MAX_PEERS ? UINT64_C(1) << (peer - 1) : 0;
}

/* Messages can be sent out of order, so the newest ACTIVE has the last word. */
static bool has_booted(const struct origin_story *origin, ghost_peer_id other)
{
    return (origin->booted & bit_of(other)) && !origin->duels;
}

static bool pair_is_parted(const demo_story *story)
{
    return has_booted(&story->origins[HERO], RIVAL) || has_booted(&story->origins[RIVAL], HERO);
}

static void read_change(demo_story *story, ghost_peer_id origin, const wire_grounds *grounds)
{
    uint64_t *booted = &story->origins[origin].booted;
    if (wire_grounds_are_boot(grounds)) {
        *booted |= bit_of(grounds->peer);
        story->boots++;
        narrate(&story->voice, "boot: peer %d boots peer %d in frame %" PRIu32 ": %s (packet %" PRIu64 ")",
                origin, grounds->peer, grounds->frame, reason_in_words(grounds->reason), story->packets);
    } else if (grounds->type == WIRE_RESPAWN && (*booted & bit_of(grounds->peer))) {
        *booted &= ~bit_of(grounds->peer);
        story->respawns++;
        narrate(&story->voice,
                "respawn: peer %d respawns peer %d in frame %" PRIu32
                ": round trips are down to %.1f ms (packet %" PRIu64 ")",
                origin, grounds->peer, grounds->frame, (double)grounds->sum / fmax(grounds->count, 1) / 1e3,
                story->packets);
    }
}

static void on_message(void *context, const trace_message *message)
{
    demo_story *story = context;
    ghost_peer_id id = message->origin->id;
    wire_ghost_message ghost;
    if (id > story->plan->peers || message->channel != WIRE_CHANNEL_GHOST ||
        ghost_wire_read_game_message(message->payload, id, ghost_game_is_pipelined(&story->plan->game),
                                     &ghost) != WIRE_OK)
        return;
    for (size_t i = 0; i < ghost.grounds_count; i++)
        read_change(story, id, &ghost.grounds[i]);
    struct origin_story *origin = &story->origins[id];
    if (id <= RIVAL && message->number > origin->newest) {
        origin->newest = message->number;
        origin->duels = ghost_wire_set_has(&ghost.active, id == HERO ? RIVAL : HERO);
    }
    size_t reveals = ghost.pipelined ? ghost.reveal_count : ghost.play == WIRE_REVEAL;
    if (!reveals)
        return;
    story->reveals += reveals;
    if (story->scene == SCENE_LOCKSTEP && !story->scene_done && origin->duels) {
        story->scene_done = true;
        narrate(&story->voice,
                "lockstep: peers %d and %d are close, so they commit to moves before revealing them (packet "
                "%" PRIu64 ")",
                HERO, RIVAL, story->packets);
    }
}

static void read_forward(demo_story *story, const wire_header *header, const wire_message *message)
{
    story->forwards++;
    if (story->scene == SCENE_CUT && !story->scene_done && are_the_pair(message->origin, header->recipient)) {
        story->scene_done = true;
        narrate(&story->voice,
                "forward: peer %d forwards message %" PRIu32 " of peer %d to peer %d (packet %" PRIu64 ")",
                header->sender, message->number, message->origin, header->recipient, story->packets);
    }
}

static void on_datagram(void *context, const trace_datagram *datagram)
{
    demo_story *story = context;
    const wire_header *header = datagram->header;
    if (!datagram->is_readable)
        return;
    if (datagram->opened->kind == WIRE_WELCOME && header->recipient == story->joined + 1 &&
        story->joined < story->plan->peers) {
        char text[ADDRESS_TEXT_SIZE];
        story->joined++;
        narrate(&story->voice, "peer %d joins from %s", story->joined,
                address_format(&story->plan->addresses[story->joined], text));
    }
    wire_each_signal(signal, datagram->opened)
        if (signal->type == WIRE_MESSAGE && signal->message.origin != header->sender &&
            signal->message.origin <= story->plan->peers)
            read_forward(story, header, &signal->message);
}

/* The datagrams come straight from the demo's own processes, which need the processor more. */
static bool trust_signature(const uint8_t key[GHOST_KEY_SIZE], uint8_t type, uint32_t game, wire_bytes body)
{
    (void)key;
    (void)type;
    (void)game;
    (void)body;
    return true;
}

bool demo_story_begin(demo_story *story, const demo_plan *plan, narrator voice, error_line *error)
{
    int cycles = (int)(plan->duration / CYCLE_LENGTH);
    *story = (demo_story){.plan = plan,
                          .traffic = trace_create(&(trace_settings){.verify_signature = trust_signature}),
                          .voice = voice,
                          .cycles = cycles ? cycles : 1,
                          .began = ghost_udp_now()};
    if (!story->traffic)
        return error_set(error, "out of memory");
    trace_listen(story->traffic, &(trace_listener){story, .datagram = on_datagram, .message = on_message});
    char text[ADDRESS_TEXT_SIZE];
    narrate(&story->voice, "%s game: server on %s, frames of %g ms, delay threshold %g ms",
            trust_names[plan->trust.trust], address_format(&plan->addresses[WIRE_SERVER], text),
            plan->game.frame_period / 1e3, plan->ghost.threshold / 1e3);
    return true;
}

void demo_story_release(demo_story *story)
{
    trace_destroy(story->traffic);
}

void demo_story_read(demo_story *story, const udp_datagram *datagram)
{
    trace_observe(story->traffic, &(trace_packet){.number = ++story->packets,
                                                  .source = datagram->source,
                                                  .destination = datagram->destination,
                                                  .payload = datagram->payload,
                                                  .captured_size = datagram->size,
                                                  .size = datagram->size});
}

static void enter(demo_story *story, demo_scene scene)
{
    story->scene = scene;
    story->scene_began = ghost_udp_now();
    story->scene_done = false;
    atomic_store(story->plan->scene, (int)scene);
    if (scene == SCENE_CUT)
        narrate(&story->voice, "* the link between peers %d and %d is cut", HERO, RIVAL);
    else if (scene == SCENE_LAG)
        narrate(&story->voice, "* that link is back, but all links of peer %d now take %g ms each way", RIVAL,
                (double)story->plan->lag / 1e3);
    else if (scene == SCENE_HEAL)
        narrate(&story->voice, "* all links are fast again");
    else if (scene == SCENE_LEAVE)
        narrate(&story->voice, "the bots leave");
}

static bool scene_is_done(const demo_story *story)
{
    switch (story->scene) {
    case SCENE_JOIN:
        return story->joined == story->plan->peers;
    case SCENE_LAG:
        return pair_is_parted(story);
    case SCENE_HEAL:
        return story->scene_done || !pair_is_parted(story);
    default:
        return story->scene_done;
    }
}

/* After a long stall the two have timed each other out. Neither can then boot the other, or respawn it while
 * slow. */
static bool needs_retake(const demo_story *story)
{
    return story->scene == SCENE_LAG && !story->scene_done && !story->origins[HERO].duels &&
           !story->origins[RIVAL].duels && story->retakes < MAX_RETAKES;
}

bool demo_story_advance(demo_story *story, error_line *error)
{
    if (trace_failure(story->traffic))
        return error_set(error, "%s", trace_failure(story->traffic));
    if (story->scene == SCENE_LEAVE)
        return true;
    ghost_time now = ghost_udp_now();
    int percent = 100 * story->cycle + scenes[story->scene].ends_at_percent;
    ghost_time end = story->began + story->plan->duration * percent / story->cycles / 100;
    story->scene_done = scene_is_done(story);
    if (needs_retake(story)) {
        narrate(&story->voice,
                "* peers %d and %d lost each other without a boot, so all links are fast again", HERO, RIVAL);
        story->retakes++;
        enter(story, SCENE_LOCKSTEP);
        return true;
    }
    if (!story->scene_done)
        return now < (end > story->scene_began ? end : story->scene_began) + PATIENCE ||
               error_set(error, "gave up after %d s: %s. Is this machine too busy for %d bots?",
                         PATIENCE / 1000000, scenes[story->scene].awaited, story->plan->peers);
    if (now < end)
        return true;
    bool repeats = story->scene == SCENE_HEAL && ++story->cycle < story->cycles;
    story->retakes = repeats ? 0 : story->retakes;
    enter(story, repeats ? SCENE_LOCKSTEP : story->scene + 1);
    return true;
}

void demo_story_stop_early(demo_story *story)
{
    if (story->scene == SCENE_LEAVE)
        return;
    narrate(&story->voice, "stopping early");
    enter(story, SCENE_LEAVE);
}

void demo_story_sum_up(const demo_story *story, const char *capture_path)
{
    narrate(&story->voice,
            "%" PRIu64 " packets%s%s; reveals %" PRIu64 ", forwarded messages %" PRIu64 ", boots %" PRIu64
            ", respawns %" PRIu64,
            story->packets, capture_path ? " written to " : "",
            !capture_path                    ? ""
            : strcmp(capture_path, "-") == 0 ? "standard output"
                                             : capture_path,
            story->reveals, story->forwards, story->boots, story->respawns);
}
