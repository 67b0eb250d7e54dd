/* The LINKS signal: what the peer says of its links, and what each member has said of its own (LINK-8). */
#ifndef GHOST_I3P_LINK_REPORTS_H
#define GHOST_I3P_LINK_REPORTS_H

#include "i3p/slot_index.h"
#include "wire/signals.h"

enum {
    I3P_LOSS_SCALE = 255
};

/* By slot; 0 if none has come. */
typedef struct i3p_link_reports {
    uint32_t round_trips[I3P_SLOTS];
    uint16_t losses[I3P_SLOTS];
} i3p_link_reports;

bool ghost_link_reports_write(const ghost_i3p *peer, wire_writer *writer);
void ghost_link_reports_take(i3p_link_reports *reports, const i3p_slot_index *index, const wire_links *links);
void ghost_link_reports_clear(i3p_link_reports *reports, uint8_t slot);

#endif
