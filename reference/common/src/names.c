#include <ghost/common.h>

#define NAME_OR(names, index, otherwise)                                                                     \
    ((size_t)(index) < sizeof(names) / sizeof *(names) ? (names)[index] : (otherwise))

const char *ghost_version(void)
{
    return GHOST_VERSION_STRING;
}

const char *ghost_result_text(ghost_result result)
{
    static const char *const texts[] = {
        [GHOST_OK] = "no error",
        [GHOST_ERROR_ARGUMENT] = "an argument or setting is out of range",
        [GHOST_ERROR_NO_MEMORY] = "out of memory",
        [GHOST_ERROR_NOT_JOINED] = "the peer is not in a game",
        [GHOST_ERROR_TOO_LONG] = "the data is too long",
        [GHOST_ERROR_QUEUE_FULL] = "the queue is full",
        [GHOST_ERROR_UNKNOWN_PEER] = "that peer is not a member",
        [GHOST_ERROR_MOVE_PENDING] = "the move before has not advanced yet",
        [GHOST_ERROR_STEP_TOO_LONG] = "the step is longer than the game's radius",
        [GHOST_ERROR_TEAMMATE_NEAR] = "a teammate is inside the team radius",
        [GHOST_ERROR_WRONG_MODE] = "the game's parameters do not allow this",
        [GHOST_ERROR_SYSTEM] = "a system call failed",
        [GHOST_ERROR_ADDRESS] = "the address cannot be read or resolved",
    };
    return NAME_OR(texts, result, "unknown error");
}

const char *ghost_reception_name(ghost_reception reception)
{
    static const char *const names[] = {
        [GHOST_ACCEPTED] = "accepted",
        [GHOST_DROPPED_MALFORMED] = "malformed",
        [GHOST_DROPPED_MISDIRECTED] = "misdirected",
        [GHOST_DROPPED_UNKNOWN_CRITICAL] = "unknown_critical",
        [GHOST_DROPPED_REPLAYED] = "replayed",
        [GHOST_DROPPED_UNAUTHENTIC] = "unauthentic",
        [GHOST_DROPPED_UNWANTED] = "unwanted",
        [GHOST_DROPPED_NO_MEMORY] = "no_memory",
    };
    return NAME_OR(names, reception, "unknown");
}

const char *ghost_reason_name(uint32_t reason)
{
    static const char *const names[] = {"unknown", "profile", "wait",  "ban",   "refusal", "leave",
                                        "timeout", "cell",    "stall", "clock", "gap",     "unreadable"};
    return NAME_OR(names, reason, "unknown");
}

const char *ghost_ban_cause_name(uint32_t cause)
{
    static const char *const names[] = {"unknown", "mismatch", "abandoned", "order", "counter", "speed"};
    return NAME_OR(names, cause, "unknown");
}
