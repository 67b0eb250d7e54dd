/* Key files. They have the key log's format (spec/trust.md), so the file that lets a player in also lets
 * ghost-conform and Wireshark verify the game. */
#ifndef CLI_KEY_FILE_H
#define CLI_KEY_FILE_H

#include "support/error.h"

#include <ghost/common.h>
#include <stdio.h>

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
