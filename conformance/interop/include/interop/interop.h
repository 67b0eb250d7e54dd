/* Hosts a game on real UDP for a client that has no adapter, and provokes it (docs/validate/exploring.md). It
 * judges nothing: it writes a capture for that. */
#ifndef INTEROP_INTEROP_H
#define INTEROP_INTEROP_H

#include "hosting/trust_options.h"

#include <stdio.h>

typedef enum interop_scene {
    SCENE_JOIN,
    SCENE_FORWARD,
    SCENE_FORWARD_LATE,
    SCENE_RELAY,
    SCENE_ACTIVATE,
    SCENE_LOCKSTEP,
    SCENE_BOOT_BY_WAIT,
    SCENE_GHOST_NEARBY,
    SCENE_RESPAWN,
    SCENE_SLOW_AFAR,
    SCENE_BOOT_BY_PROFILE,
    SCENE_SLOW_GHOST,
    SCENE_RECOVER,
    SCENE_BOOT_BY_SPREAD,
    SCENE_STEADY,
    SCENE_LEAVE,
    SCENE_COUNT
} interop_scene;

typedef struct interop_settings {
    ghost_address address; /* the server's; the bots take free ports beside it */
    ghost_game game;
    const trust_options *trust;
    ghost_time wait;     /* for the client to join; 0 is for ever */
    ghost_time patience; /* with each scene */
    char **command; /* starts the client, or NULL. "{server}" in a word stands for the server's address */
    const char *capture_path;
    FILE *out; /* for the story */
} interop_settings;

typedef struct interop_outcome {
    ghost_peer_id client;
    struct {
        bool is_exercised;
        const char *why_not;
    } scenes[SCENE_COUNT];
    bool is_cut_short; /* the client failed part way */
    error_line how;
    error_line trouble; /* with this machine; the capture ends before it */
} interop_outcome;

/* False if there is nothing to judge. */
bool interop_host(const interop_settings *settings, interop_outcome *outcome, error_line *error);

/* Such as "boot-by-wait"; and what the client is to do in it. */
const char *interop_scene_name(interop_scene scene);
const char *interop_scene_goal(interop_scene scene);

#endif
