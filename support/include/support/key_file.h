/* Key logs (spec/trust.md) and key files. They have one format, so the file that lets a player in also lets
 * ghost-conform and Wireshark verify the game. */
#ifndef SUPPORT_KEY_FILE_H
#define SUPPORT_KEY_FILE_H

#include "support/text_file.h"

#include <ghost/common.h>
#include <stdio.h>

typedef enum key_kind {
    KEY_GAME = 1 << 0,
    KEY_LINK = 1 << 1,
    KEY_SERVER_KEY = 1 << 2,
    KEY_SERVER_SEED = 1 << 3
} key_kind;

/* Valid until the next line is read. */
typedef struct key_line {
    key_kind kind;
    char *const *words; /* the kind, then the game and the two ids where the kind has them */
    uint8_t key[GHOST_KEY_SIZE];
} key_line;

/* Reads the version too. Finish with text_file_close, which says whether anything failed. */
text_file *key_lines_open(const char *path, error_line *error);
/* The next line that is of one of `kinds`. No error quotes a key. */
bool key_lines_next(text_file *file, unsigned kinds, key_line *line);

typedef struct key_file {
    uint8_t game_key[GHOST_KEY_SIZE];
    bool has_server_key, has_server_seed;
    uint8_t server_key[GHOST_KEY_SIZE];  /* public: players accept only this server */
    uint8_t server_seed[GHOST_KEY_SIZE]; /* secret, and in the server's file alone */
} key_file;

bool key_file_read(const char *path, key_file *keys, error_line *error);
/* Never replaces a file. "-" is standard output. */
bool key_file_write(const char *path, const key_file *keys, error_line *error);

/* Appends to a file that only its owner can read. Several processes may share it. */
FILE *key_log_open(const char *path, error_line *error);
/* `stream` may be NULL, for no log. */
ghost_key_log key_log_to(FILE *stream);

#endif
