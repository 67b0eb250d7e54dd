#include "hosting/trust_options.h"

#include "support/output.h"

#include <sodium.h>

bool trust_options_open_log(trust_options *chosen, error_line *error)
{
    if (!chosen->log_path)
        return true;
    if (chosen->trust == GHOST_TRUST_OPEN)
        return error_set(error, "--key-log: an open game has no keys (see --trust)");
    chosen->log = key_log_open(chosen->log_path, error);
    return chosen->log;
}

bool trust_options_load(trust_options *chosen, error_line *error)
{
    if (!chosen->key_path && chosen->trust != GHOST_TRUST_OPEN)
        return error_set(error, "a %s game needs --key FILE ('ghost key' makes one)",
                         trust_names[chosen->trust]);
    if (chosen->key_path && chosen->trust_given && chosen->trust == GHOST_TRUST_OPEN)
        return error_set(error, "an open game takes no --key");
    if (chosen->key_path && !key_file_read(chosen->key_path, &chosen->keys, error))
        return false;
    if (chosen->key_path && !chosen->trust_given)
        chosen->trust = chosen->keys.has_server_key || chosen->keys.has_server_seed ? GHOST_TRUST_SIGNED
                                                                                    : GHOST_TRUST_KEYED;
    return trust_options_open_log(chosen, error);
}

bool trust_options_finish(trust_options *chosen, bool ok, error_line *error)
{
    sodium_memzero(&chosen->keys, sizeof chosen->keys);
    return (!chosen->log || output_close(chosen->log, chosen->log_path, ok ? error : NULL)) && ok;
}
