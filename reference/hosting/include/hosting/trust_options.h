/* The options that choose a game's trust mode and keys, for the server and the players alike. */
#ifndef HOSTING_TRUST_OPTIONS_H
#define HOSTING_TRUST_OPTIONS_H

#include "hosting/names.h"
#include "support/key_file.h"

typedef struct trust_options {
    int trust; /* a ghost_trust */
    bool trust_given;
    const char *key_path, *log_path;
    /* Set by trust_options_load. */
    key_file keys;
    FILE *log;
} trust_options;

/* clang-format off */
#define KEY_LOG_OPTION(chosen) \
    {"key-log", 0, "FILE", "append the keys with which ghost-conform and Wireshark can verify the traffic", \
     .text = &(chosen).log_path, .output = OUTPUT_KEY_LOG}

#define TRUST_OPTIONS(chosen) \
    {"key", 'k', "FILE", "the game's key file, from 'ghost key'", .text = &(chosen).key_path}, \
    {"trust", 0, "MODE", "open, keyed or signed (default: open with no key file, signed with one that has a " \
     "server key, else keyed)", .choice = &(chosen).trust, .choices = trust_names, .given = &(chosen).trust_given}, \
    KEY_LOG_OPTION(chosen)
/* clang-format on */

/* Reads the key file, settles the mode and opens the key log. */
bool trust_options_load(trust_options *chosen, error_line *error);
/* The last step alone, for a caller that has set the keys itself. */
bool trust_options_open_log(trust_options *chosen, error_line *error);
/* Wipes the keys. Fails if the log could not be written, unless `ok` is already false. */
bool trust_options_finish(trust_options *chosen, bool ok, error_line *error);

#endif
