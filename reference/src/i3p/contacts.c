#include "i3p/contacts.h"

#include "common/memory.h"
#include "wire/local.h"

#include <sodium.h>

enum {
    FIRST_CAPACITY = 16,
    FORGOTTEN_SIZE = (UINT16_MAX + 1) / 8
};

static size_t first_not_below(const i3p_contacts *contacts, ghost_peer_id id)
{
    size_t low = 0;
    size_t high = contacts->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (contacts->items[middle]->id < id)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static size_t contact_size(const i3p_contacts *contacts)
{
    return sizeof(i3p_contact) + (contacts->have_keys ? sizeof(i3p_keys) : 0);
}

void ghost_contacts_init(i3p_contacts *contacts, bool have_keys)
{
    *contacts = (i3p_contacts){.have_keys = have_keys};
}

i3p_contact *ghost_contacts_find(const i3p_contacts *contacts, ghost_peer_id id)
{
    size_t index = first_not_below(contacts, id);
    return index < contacts->count && contacts->items[index]->id == id ? contacts->items[index] : NULL;
}

static bool make_room(i3p_contacts *contacts, const ghost_allocator *allocator)
{
    if (contacts->count < contacts->capacity)
        return true;
    uint32_t capacity = contacts->capacity ? 2 * contacts->capacity : FIRST_CAPACITY;
    i3p_contact **items = ghost_enlarge(allocator, contacts->items, contacts->count * sizeof(i3p_contact *),
                                        capacity * sizeof(i3p_contact *));
    if (!items)
        return false;
    contacts->items = items;
    contacts->capacity = capacity;
    return true;
}

i3p_contact *ghost_contacts_obtain(i3p_contacts *contacts, const ghost_allocator *allocator, ghost_peer_id id)
{
    i3p_contact *contact = ghost_contacts_find(contacts, id);
    if (contact || ghost_contacts_has_forgotten(contacts, id) || !make_room(contacts, allocator))
        return contact;
    contact = ghost_allocate(allocator, contact_size(contacts));
    if (!contact)
        return NULL;
    contact->id = id;
    contact->answered_at = I3P_LONG_AGO;
    ghost_link_init(&contact->link);
    size_t index = first_not_below(contacts, id);
    memmove(contacts->items + index + 1, contacts->items + index,
            (contacts->count++ - index) * sizeof(i3p_contact *));
    contacts->items[index] = contact;
    return contact;
}

static void release(const i3p_contacts *contacts, const ghost_allocator *allocator, i3p_contact *contact)
{
    sodium_memzero(contact, contact_size(contacts));
    ghost_release(allocator, contact);
}

bool ghost_contacts_forget(i3p_contacts *contacts, const ghost_allocator *allocator, i3p_contact *contact)
{
    if (!contacts->forgotten)
        contacts->forgotten = ghost_allocate(allocator, FORGOTTEN_SIZE);
    if (!contacts->forgotten)
        return false;
    contacts->forgotten[contact->id / 8] |= (uint8_t)(1 << contact->id % 8);
    size_t index = first_not_below(contacts, contact->id);
    memmove(contacts->items + index, contacts->items + index + 1,
            (--contacts->count - index) * sizeof(i3p_contact *));
    release(contacts, allocator, contact);
    return true;
}

bool ghost_contacts_has_forgotten(const i3p_contacts *contacts, ghost_peer_id id)
{
    return contacts->forgotten && contacts->forgotten[id / 8] >> id % 8 & 1;
}

void ghost_contacts_free(i3p_contacts *contacts, const ghost_allocator *allocator)
{
    for (size_t i = 0; i < contacts->count; i++)
        release(contacts, allocator, contacts->items[i]);
    ghost_release(allocator, contacts->items);
    ghost_release(allocator, contacts->forgotten);
}

void ghost_contacts_owe_status(i3p_contacts *contacts, i3p_contact *contact)
{
    contact->owed_status = true;
    contacts->any_owed_status = true;
}

void ghost_contact_cancel_status(i3p_contact *contact)
{
    contact->owed_status = false;
}

i3p_contact *ghost_contacts_take_owed(i3p_contacts *contacts)
{
    for (size_t i = 0; i < contacts->count; i++) {
        i3p_contact *contact = contacts->items[i];
        if (contact->owed_status) {
            contact->owed_status = false;
            return contact;
        }
    }
    contacts->any_owed_status = false;
    return NULL;
}

/* MEMBER-11 */
void ghost_contact_accept(i3p_contact *contact, const wire_header *header, const ghost_address *from,
                          ghost_time now)
{
    if (!ghost_link_accept(&contact->link, header, now))
        return;
    contact->address = *from;
    contact->has_introduced = false;
}

/* MEMBER-11, MEMBER-17 */
void ghost_contact_introduce(i3p_contact *contact, const ghost_address *address,
                             const ghost_address *introducer, ghost_time now)
{
    if (i3p_link_is_reachable(&contact->link, now))
        return;
    contact->introduced = *address;
    contact->has_introduced = true;
    contact->has_second = ghost_wire_address_at_introducer(address, introducer, &contact->second);
    if (contact->has_second && ghost_wire_scope(address) == WIRE_SCOPE_HOST) { /* it is not this host's */
        contact->introduced = contact->second;
        contact->has_second = false;
    }
}

void ghost_contact_introduce_local(i3p_contact *contact, const ghost_address *address)
{
    contact->second = *address;
    contact->has_second = true;
}

/* MEMBER-11 */
const ghost_address *ghost_contact_address(const i3p_contact *contact, ghost_time now)
{
    if (contact->has_introduced && !i3p_link_is_reachable(&contact->link, now))
        return &contact->introduced;
    return contact->link.received.highest_number ? &contact->address : NULL;
}

/* MEMBER-17 */
const ghost_address *ghost_contact_destination(const i3p_contact *contact, ghost_time now)
{
    const ghost_address *address = ghost_contact_address(contact, now);
    bool is_seconds_turn = contact->has_second && contact->link.sent_number % 2;
    return address == &contact->introduced && is_seconds_turn ? &contact->second : address;
}
