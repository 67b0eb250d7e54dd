/* In place of libpcap.c, for a system that lacks the library. */
#include "reader.h"

bool libpcap_open_live(record_reader *reader, const capture_settings *settings)
{
    (void)settings;
    return error_set(&reader->error,
                     "this build cannot capture live; pipe in 'dumpcap -w -', or name a file");
}

uint64_t libpcap_dropped(libpcap_state *state)
{
    (void)state;
    return 0;
}

const char *libpcap_link_name(uint32_t link_type)
{
    (void)link_type;
    return NULL;
}

void libpcap_close(libpcap_state *state)
{
    (void)state;
}
