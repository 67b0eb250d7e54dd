/* Debian's libpcap can also capture D-Bus messages, for which it needs libdbus, libsystemd and six libraries
 * behind those. With these two defined here, the linker leaves that part of libpcap.a out of the portable
 * ghost-conform. */
#include <stddef.h>

int dbus_findalldevs(void *devices, const char *error);
void *dbus_create(const char *device, const char *error, int *is_ours);

int dbus_findalldevs(void *devices, const char *error)
{
    (void)devices;
    (void)error;
    return 0;
}

void *dbus_create(const char *device, const char *error, int *is_ours)
{
    (void)device;
    (void)error;
    *is_ours = 0;
    return NULL;
}
