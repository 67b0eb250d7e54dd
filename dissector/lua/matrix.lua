-- SPDX-License-Identifier: GPL-2.0-or-later
-- Own rows, and the MATRIX signal as a table of absolute numbers: one line a peer, one column an origin.
-- A row has `peers` and `entries` by column, from 1. An entry that is asked for or unknown is nil.
local Cursor = require("cursor")
local fields = require("fields")

local F, floor, max = fields.by_id, math.floor, math.max

local MAX_COLUMNS, MAX_VERSION = 64, 0xfffffff
local MOST_BELOW, MOST_ABOVE, CODE_NONE, CODE_ESCAPE = 10, 3, 14, 15
local COLUMNS_PER_BLOCK, LONGEST_LINE = 12, 200 -- Wireshark cuts an item at 240 bytes
local MATRIX_ROW = { version = F.MATRIX_VERSION, count = F.MATRIX_COUNT, origin = F.MATRIX_ORIGIN,
    entry = F.MATRIX_ENTRY, asking = F.MATRIX_ASKING }
local STATUS_ROW = { version = F.STATUS_VERSION, count = F.STATUS_COUNT, origin = F.STATUS_ORIGIN,
    entry = F.STATUS_ENTRY, asking = F.STATUS_ASKING, is_folded = true }

local function show_entry(at, names, origin)
    local value = at:read_var(Cursor.MAX_U32, names.entry)
    if value == 0 then
        at:append(", asking")
        at:put(names.asking, at.last, at.at, origin)
    elseif value then
        at:append(", entry ", value - 1)
        at:put(names.entry, at.last, at.at, value - 1)
        return at:within(value - 1, 0, Cursor.MAX_NUMBER, names.entry)
    end
end

-- `after_entry`, if given, is called below each column's item.
local function show_own_row(at, names, owner, after_entry)
    local row, origin, top = { peers = {}, entries = {}, start = at.at }, 0, at.tree
    at:var(names.version, 0, MAX_VERSION)
    local count = at:u8(names.count, 1, MAX_COLUMNS)
    if names.is_folded then
        at:descend()
    end
    for column = 1, count do
        if not at:require(at:has_more(), "own row", "is cut short") then
            break
        end
        local start = at.at
        origin = at:step(names.origin, origin)
        local parent = at:descend()
        row.peers[column], row.entries[column] = origin, show_entry(at, names, origin)
        row.column = origin == owner and column or row.column
        if after_entry then
            after_entry(column, at.last, at.at)
        end
        at:ascend(parent, start)
    end
    at:require(row.entries[row.column or 0], "own row", "has no entry for its owner")
    at.tree, row.stop = top, at.at
    return row
end

local function show_code(at, code, base_entry)
    if code == CODE_ESCAPE then
        local entry = at:var(F.MATRIX_ESCAPE, 0, Cursor.MAX_NUMBER)
        at:require(entry < base_entry - MOST_BELOW or entry > base_entry + MOST_ABOVE, F.MATRIX_ESCAPE,
            "holds what a code can give")
        return entry
    elseif code ~= CODE_NONE then
        local entry = code <= MOST_BELOW and base_entry - code or base_entry + code - MOST_BELOW
        return at:within(entry, 0, Cursor.MAX_NUMBER, "relayed entry")
    end
end

local function show_relayed_row(at, own, after_entry)
    local count = #own.peers
    local row = { entries = {}, start = at.at }
    row.column = at:u8(F.MATRIX_OWNER, 0, count - 1) + 1
    at:require(row.column ~= own.column, F.MATRIX_OWNER, "is the sender's")
    local codes = at:take(math.ceil(count / 2), "relayed row")
    if not codes then
        return row
    end
    at:require(count % 2 == 0 or at:byte(at.at - 1) % 16 == 0, "relayed row's padding", "is not zero")
    for column = 1, count do
        local start = codes + floor((column - 1) / 2)
        local stop = start + 1
        local code = column % 2 == 0 and at:byte(start) % 16 or floor(at:byte(start) / 16)
        at:put(F.MATRIX_ORIGIN, start, stop, own.peers[column])
        local parent = at:descend()
        at:put(F.MATRIX_CODE, start, stop, code)
        local entry = show_code(at, code, own.entries[column] or 0)
        if code == CODE_ESCAPE then
            start, stop = at.last, at.at
        end
        row.entries[column] = entry
        if after_entry then
            at:append(entry and ", entry " .. entry or ", none known")
            if entry then
                at:derive(F.MATRIX_RELAYED, start, stop, entry)
            end
            after_entry(column, start, stop)
        end
        at.tree = parent
    end
    row.stop = at.at
    return row
end

-- Leaves the cursor after the last row that could be read. Nil if the own row could not.
local function read_table(at, sender)
    local ahead = at:ahead()
    local own = show_own_row(ahead, MATRIX_ROW, sender)
    if ahead.fault then
        return nil
    end
    at.at = own.stop
    local matrix = { own = own, rows = { [own.column] = own }, highest = {} }
    matrix.heard = at:take(math.ceil(#own.peers / 8), F.MATRIX_HEARD_BITS)
    local previous = 0
    while at:has_more() do
        ahead = at:ahead()
        local row = show_relayed_row(ahead, own)
        at:adopt(ahead)
        at.last = row.start
        at:require(row.column > previous, F.MATRIX_OWNER, "is out of order")
        if ahead.fault or matrix.rows[row.column] then
            break
        end
        matrix.rows[row.column], previous, at.at = row, row.column, row.stop
    end
    local widest = own.peers[#own.peers]
    matrix.id_width = #tostring(widest)
    for _, row in pairs(matrix.rows) do
        for column, entry in pairs(row.entries) do
            matrix.highest[column], widest = max(matrix.highest[column] or 0, entry), max(widest, entry)
        end
    end
    matrix.width = max(#tostring(widest), 3) + 2
    return matrix
end

local function right(value, width)
    return (" "):rep(width - #tostring(value)) .. value
end

local function heading_line(matrix, first, last)
    local line = "Messages of:" .. (" "):rep(matrix.id_width + 1)
    for column = first, last do
        line = line .. right(matrix.own.peers[column], matrix.width)
    end
    return line
end

local function row_line(matrix, row, first, last)
    local peers, is_own = matrix.own.peers, row == matrix.own
    local line = "Peer " .. right(peers[row.column], matrix.id_width) .. (is_own and " own    " or " relayed")
    for column = first, last do
        line = line .. right(row.entries[column] or is_own and "ask" or "-", matrix.width)
    end
    local separator = "   lacks "
    for column = first, last do
        local entry = row.entries[column]
        if entry and entry < matrix.highest[column] then
            if #line > LONGEST_LINE then
                return line .. ", ..."
            end
            line = line .. separator .. matrix.highest[column] - entry .. " of " .. peers[column] .. "'s"
            separator = ", "
        end
    end
    return line
end

local function show_row(body, matrix, row, line)
    local at, peers = body:part(row.start, row.stop), matrix.own.peers
    local owner = peers[row.column]
    local function put_cell(column, start, stop)
        local origin, entry, highest = peers[column], row.entries[column], matrix.highest[column]
        if not entry then
            return
        end
        local named = fields.cells[owner] and fields.cells[owner][origin]
        if named then
            at:derive(named, start, stop, entry)
        end
        at:derive(F.MATRIX_CELL, start, stop, owner .. ":" .. origin .. "=" .. entry)
        if entry < highest then
            at:derive(F.MATRIX_LACKS, start, stop, owner .. ":" .. origin)
            at.item:append_text(" (messages " .. entry + 1 .. " to " .. highest .. ")")
        end
    end
    at:put(F.MATRIX_ROW, row.start, row.stop, owner):set_text(line)
    at:descend()
    if row == matrix.own then
        show_own_row(at, MATRIX_ROW, owner, put_cell)
    else
        show_relayed_row(at, matrix.own, put_cell)
    end
end

local function show_heard(at, matrix)
    local own, unheard = matrix.own, {}
    local size = math.ceil(#own.peers / 8)
    at:put(F.MATRIX_HEARD_BITS, matrix.heard, matrix.heard + size)
    local parent = at:descend()
    for column = 1, 8 * size do
        local offset = matrix.heard + floor((column - 1) / 8)
        local is_heard = Cursor.has_bit(at:byte(offset), 2 ^ (7 - (column - 1) % 8))
        local peer = column ~= own.column and own.peers[column]
        at.last = offset
        at:require(peer or not is_heard, F.MATRIX_HEARD_BITS, "has the sender's bit or the padding set")
        if peer then
            at:put(is_heard and F.MATRIX_HEARD or F.MATRIX_UNHEARD, offset, offset + 1, peer)
            unheard[#unheard + 1] = not is_heard and peer or nil
        end
    end
    at.tree:set_text("Heard directly: all" .. (#unheard > 0 and " but " or "") .. table.concat(unheard, ", "))
    at.tree = parent
end

local function show_matrix(at, datagram)
    local matrix = read_table(at, datagram.sender)
    if not matrix then
        show_own_row(at, MATRIX_ROW, datagram.sender)
        return
    end
    local count = #matrix.own.peers
    at:append(" of ", count, count == 1 and " peer" or " peers")
    local wants_lines = at:wants(F.MATRIX_LINE)
    for first = 1, wants_lines and count or 1, COLUMNS_PER_BLOCK do
        local last = math.min(first + COLUMNS_PER_BLOCK - 1, count)
        if wants_lines then
            local heading = heading_line(matrix, first, last)
            at:put(F.MATRIX_LINE, datagram.start, datagram.start, heading):set_text(heading)
        end
        for column = 1, count do
            local row = matrix.rows[column]
            local line = row and wants_lines and row_line(matrix, row, first, last)
            if row and first == 1 then
                show_row(at, matrix, row, line)
            elseif row then
                at:put(F.MATRIX_LINE, row.start, row.stop, line):set_text(line)
            end
        end
    end
    if matrix.heard then
        show_heard(at, matrix)
    end
end

return {
    show = show_matrix,
    show_status_row = function(at, owner) show_own_row(at, STATUS_ROW, owner) end,
}
