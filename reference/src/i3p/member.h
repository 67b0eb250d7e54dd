/* A member is each module's state for one other peer. Only that module writes its part. */
#ifndef GHOST_I3P_MEMBER_H
#define GHOST_I3P_MEMBER_H

#include "i3p/cells.h"
#include "i3p/contacts.h"
#include "i3p/forwarding.h"
#include "i3p/introductions.h"
#include "i3p/leaving.h"
#include "i3p/link_reports.h"
#include "i3p/marks.h"
#include "i3p/membership.h"
#include "i3p/owed.h"
#include "i3p/quality.h"
#include "i3p/receive_window.h"
#include "i3p/relay.h"
#include "i3p/selection.h"
#include "i3p/status.h"
#include "i3p/view.h"

struct i3p_member {
    i3p_contact *contact;
    uint8_t slot;
    i3p_member_times membership;
    i3p_member_cells cells;
    i3p_leaver leaver;
    i3p_receive_window received;
    i3p_member_status status;
    i3p_member_relay relay;
    i3p_mark mark;
    i3p_owed owed;
    i3p_introductions introductions;
    i3p_member_forwarding forwarding;
    i3p_quality quality;
    i3p_view view;
    i3p_link_reports reports;
    i3p_member_selection selection;
};

#endif
