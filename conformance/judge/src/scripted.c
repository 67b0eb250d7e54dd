#include "judge/scripted.h"

#include "support/parse.h"
#include "wire/datagram.h"

#include <stdio.h>
#include <string.h>

static const char start[] = "ghost-scripted 1 tested=";

char *scripted_write_comment(ghost_peer_id tested, char out[SCRIPTED_TEXT_SIZE])
{
    snprintf(out, SCRIPTED_TEXT_SIZE, "%s%u", start, tested);
    return out;
}

char *scripted_describe(ghost_peer_id tested, char out[SCRIPTED_TEXT_SIZE])
{
    char name[16] = "the server";
    if (tested != WIRE_SERVER)
        snprintf(name, sizeof name, "peer %u", tested);
    snprintf(out, SCRIPTED_TEXT_SIZE,
             "Scripted, not judged: everyone but %s, as the first packet's comment says", name);
    return out;
}

bool scripted_read_comment(const char *text, size_t size, ghost_peer_id *tested)
{
    char line[SCRIPTED_TEXT_SIZE] = "";
    if (size)
        memcpy(line, text, size < sizeof line ? size : sizeof line - 1);
    line[strcspn(line, "\n")] = '\0';
    int64_t id;
    if (strncmp(line, start, sizeof start - 1) != 0 ||
        !parse_integer(line + sizeof start - 1, 0, WIRE_MAX_ID, &id, NULL))
        return false;
    *tested = (ghost_peer_id)id;
    return true;
}
