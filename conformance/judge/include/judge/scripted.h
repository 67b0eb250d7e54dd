/* The comment by which the capture of a case says that all but one party followed a script
 * (docs/inspect/checking.md). It does no I/O. */
#ifndef JUDGE_SCRIPTED_H
#define JUDGE_SCRIPTED_H

#include <ghost/common.h>

enum {
    SCRIPTED_TEXT_SIZE = 160
};

/* `tested` is 0 for the server. The comment names no game, since scripts also send datagrams of other games.
 */

/* These two return `out`: the comment's first line, and a sentence for the user. */
char *scripted_write_comment(ghost_peer_id tested, char out[SCRIPTED_TEXT_SIZE]);
char *scripted_describe(ghost_peer_id tested, char out[SCRIPTED_TEXT_SIZE]);
/* False unless the comment, which need not be terminated, starts with such a line of this version. */
bool scripted_read_comment(const char *text, size_t size, ghost_peer_id *tested);

#endif
