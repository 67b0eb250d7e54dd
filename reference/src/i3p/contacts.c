/* Every peer that this one has had to do with, member or not. */
#include "i3p/modules.h"

#include <sodium.h>

enum {
    FIRST_CAPACITY = 16
};

static size_t first_not_below(const ghost_i3p *peer, ghost_peer_id id)
{
    size_t low = 0;
    size_t high = peer->contact_count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (peer->contacts[middle]->id < id)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static size_t contact_size(const ghost_i3p *peer)
{
    return sizeof(i3p_contact) + (i3p_is_signed(peer) ? sizeof(i3p_keys) : 0);
}

i3p_contact *ghost_contact_find(const ghost_i3p *peer, ghost_peer_id id)
{
    size_t index = first_not_below(peer, id);
    return index < peer->contact_count && peer->contacts[index]->id == id ? peer->contacts[index] : NULL;
}

static bool make_room(ghost_i3p *peer)
{
    if (peer->contact_count < peer->contact_capacity)
        return true;
    size_t capacity = peer->contact_capacity ? 2 * peer->contact_capacity : FIRST_CAPACITY;
    i3p_contact **contacts =
        ghost_enlarge(&peer->settings.allocator, peer->contacts, peer->contact_count * sizeof(i3p_contact *),
                      capacity * sizeof(i3p_contact *));
    if (!contacts)
        return false;
    peer->contacts = contacts;
    peer->contact_capacity = capacity;
    return true;
}

i3p_contact *ghost_contact_obtain(ghost_i3p *peer, ghost_peer_id id)
{
    i3p_contact *contact = ghost_contact_find(peer, id);
    if (contact || !make_room(peer))
        return contact;
    contact = ghost_allocate(&peer->settings.allocator, contact_size(peer));
    if (!contact)
        return NULL;
    contact->id = id;
    contact->answered_at = I3P_LONG_AGO;
    ghost_link_init(&contact->link);
    size_t index = first_not_below(peer, id);
    memmove(peer->contacts + index + 1, peer->contacts + index,
            (peer->contact_count++ - index) * sizeof(i3p_contact *));
    peer->contacts[index] = contact;
    return contact;
}

/* MEMBER-11 */
const ghost_address *ghost_contact_address(const ghost_i3p *peer, const i3p_contact *contact)
{
    if (contact->has_introduced && !i3p_is_reachable(peer, contact))
        return &contact->introduced;
    return contact->link.highest_number ? &contact->address : NULL;
}

void ghost_contacts_free(ghost_i3p *peer)
{
    for (size_t i = 0; i < peer->contact_count; i++) {
        sodium_memzero(peer->contacts[i], contact_size(peer));
        ghost_release(&peer->settings.allocator, peer->contacts[i]);
    }
    ghost_release(&peer->settings.allocator, peer->contacts);
}
