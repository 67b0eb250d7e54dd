#include "ghost/cell.h"

#include "ghost/peer.h"
#include "i3p/upper.h"

static int32_t divide_down(int32_t coordinate, int32_t size)
{
    return coordinate / size - (coordinate % size < 0);
}

/* CELL-1 */
void ghost_cell_follow_move(ghost_peer *peer, ghost_point position, uint32_t frame)
{
    int32_t size = (int32_t)peer->game.cell_size;
    if (!size)
        return;
    wire_cell cell = {
        {divide_down(position.x, size), divide_down(position.y, size), divide_down(position.z, size)}, frame};
    if (peer->cell.known && cell.at.x == peer->cell.at.x && cell.at.y == peer->cell.at.y &&
        cell.at.z == peer->cell.at.z)
        return;
    if (ghost_i3p_enter_cell(peer->network, peer->now, &cell) == GHOST_OK) {
        peer->cell.known = true;
        peer->cell.at = cell.at;
    }
}
