#include "commands.h"
#include "common/memory.h"
#include "support/key_file.h"
#include "support/options.h"
#include "wire/crypto.h"

#include <sodium.h>
#include <unistd.h>

static bool write_files(key_file *keys, const char *path, const char *server_path, error_line *error)
{
    randombytes_buf(keys->game_key, sizeof keys->game_key);
    if (!server_path)
        return key_file_write(path, keys, error);
    wire_key_pair pair;
    randombytes_buf(keys->server_seed, sizeof keys->server_seed);
    ghost_wire_key_pair(keys->server_seed, &pair);
    memcpy(keys->server_key, pair.public_key, sizeof keys->server_key);
    sodium_memzero(&pair, sizeof pair);
    keys->has_server_key = keys->has_server_seed = true;
    if (!key_file_write(server_path, keys, error))
        return false;
    keys->has_server_seed = false;
    if (key_file_write(path, keys, error))
        return true;
    if (strcmp(server_path, "-") != 0)
        unlink(server_path); /* one without the other is of no use */
    return false;
}

int key_command(int argc, char **argv)
{
    const char *server_path = NULL;
    const option_spec options[] = {
        {"server", 0, "FILE",
         "for a signed game: also write the server's file. Players then accept no other server",
         .text = &server_path},
        {0},
    };
    const command_spec spec = {
        .name = "ghost key",
        .operands = "FILE",
        .summary = "Makes a new game key, and writes it to FILE (- for standard output) for the players.",
        .options = options,
        .min_operands = 1,
        .max_operands = 1,
        .epilogue =
            "Give the file to 'ghost bootstrap' and 'ghost play' with --key. No file is ever replaced."};
    command_arguments arguments;
    if (!options_parse(&spec, argc, argv, &arguments))
        return arguments.exit_status;
    if (!ghost_crypto_ready())
        return error_reportf(spec.name, "libsodium cannot start");
    key_file keys = {0};
    error_line error;
    bool written = write_files(&keys, arguments.operands[0], server_path, &error);
    sodium_memzero(&keys, sizeof keys);
    return written ? 0 : error_report(spec.name, &error);
}
