/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Notes as expert items, at the top of the tree where they are seen first. */
#include "tree/tree.h"

enum {
    LINE_LENGTH = 96 /* Wireshark wraps no item, and cuts one at 240 bytes */
};

static size_t first_line_length(const char *text)
{
    size_t length = strlen(text);
    if (length <= LINE_LENGTH)
        return length;
    const char *clause = g_strrstr_len(text, LINE_LENGTH, "; ");
    const char *space = clause ? clause + 1 : g_strrstr_len(text, LINE_LENGTH, " ");
    return space && space != text ? (size_t)(space - text) : strcspn(text, " ");
}

static void show_lines(cursor *at, field_id field, const char *text)
{
    while (*text && cursor_wants(at, field)) {
        size_t length = first_line_length(text);
        const char *line = wmem_strndup(at->datagram->pinfo->pool, text, length);
        proto_item_set_text(put_text(at, field, (wire_bytes){0}, line), "%s", line);
        text += length + (text[length] == ' ');
    }
}

static void show_details(cursor *at, const note *found)
{
    const wire_bytes nowhere = {0};
    if (strlen(found->text) > LINE_LENGTH)
        show_lines(at, F_FULL_TEXT, found->text);
    if (found->event != EVENT_NONE) {
        derive_number(at, F_EVENT, nowhere, found->event);
        derive_number(at, F_EVENT_PEER, nowhere, found->peer);
        derive_number(at, F_EVENT_SUBJECT, nowhere, found->subject);
    }
    if (found->kind == NOTE_LOST)
        derive_number(at, F_LOST, nowhere, found->value);
    else if (found->kind == NOTE_LONG_WAIT)
        derive_number(at, F_G_LONG_WAIT, nowhere, found->value);
    else if (found->kind == NOTE_DIVERGED)
        derive_number(at, F_G_DIVERGED, nowhere, found->value);
    else if (found->kind == NOTE_CAUSE)
        proto_item_set_generated(put_text(at, F_G_CAUSE, nowhere, cause_name(found->value)));
    for (size_t i = 0; i < JUDGE_MAX_EVIDENCE; i++)
        if (found->evidence[i])
            derive_number(at, F_EVIDENCE, nowhere, found->evidence[i]);
    if (found->broken) {
        derive_number(at, F_VIOLATION_PEER, nowhere, found->peer);
        proto_item_set_generated(put_text(at, F_VIOLATION, nowhere, found->broken->id));
        proto_item_append_text(at->item, " (%s, spec/%s)", found->broken->strength, found->broken->page);
        cursor_descend(at, F_VIOLATION);
        show_lines(at, F_VIOLATION_RULE, found->broken->text);
    }
}

void show_notes(const datagram *self, proto_tree *tree)
{
    const char *protocol = self->pinfo->current_proto;
    for (const note *found = first_note(self->record); found; found = found->next) {
        /* The Expert Information dialog lists an item under the protocol being dissected. */
        self->pinfo->current_proto = found->kind >= FIRST_GHOST_NOTE ? "Ghost" : protocol;
        proto_item *item =
            proto_tree_add_expert_format(tree, self->pinfo, &expert_handles[found->kind], self->tvb,
                                         (int)found->offset, (int)found->size, "%s", found->text);
        cursor at = {
            .datagram = self, .tvb = self->tvb, .tree = proto_item_add_subtree(item, subtree_finding)};
        if (tree)
            show_details(&at, found);
    }
    self->pinfo->current_proto = protocol;
}
