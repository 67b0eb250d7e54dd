-- SPDX-License-Identifier: GPL-2.0-or-later
-- The Info column: who to whom, then what went wrong, then what was decided, then the routine.
local ROLES = require("fields").names("party_names")

local MOST_MESSAGES_NAMED = 4

local function message_words(copy, sender)
    local forwards = copy.origin ~= sender and "forwards " .. copy.origin .. "'s " or ""
    if not copy.ghost then
        return forwards .. "Message " .. copy.number
    end
    return forwards .. (copy.ghost.summary or "Unreadable message " .. copy.number)
end

local function contents(datagram)
    local parts, messages = {}, datagram.messages
    for _, copy in ipairs(messages) do
        for _, decision in ipairs(copy.ghost and copy.ghost.summary and copy.ghost.decisions or {}) do
            parts[#parts + 1] = decision
        end
    end
    for index = 1, math.min(#messages, MOST_MESSAGES_NAMED) do
        parts[#parts + 1] = messages[index].number > 0 and message_words(messages[index], datagram.sender) or nil
    end
    parts[#parts + 1] = #messages > MOST_MESSAGES_NAMED and #messages - MOST_MESSAGES_NAMED .. " more" or nil
    for _, words in ipairs(datagram.info) do
        local peer = words:match("^introduces( %d+)")
        if peer and (parts[#parts] or ""):match("^introduces") then
            parts[#parts] = parts[#parts] .. peer
        else
            parts[#parts + 1] = words
        end
    end
    if #parts == 0 and datagram.kind == "MATRIX" and not datagram.has_rest and not datagram.is_truncated then
        return "Ack"
    end
    return #parts > 0 and table.concat(parts, ", ") or nil
end

return function(datagram)
    if not datagram.has_header then
        return datagram.warning or ""
    end
    local sender, recipient = datagram.sender, datagram.recipient
    local parts = { (ROLES[sender] or sender) .. " → " .. (ROLES[recipient] or recipient) .. ":" }
    parts[#parts + 1] = datagram.warning
    parts[#parts + 1] = contents(datagram)
    parts[#parts + 1] = datagram.is_urgent and "(waiting)" or nil
    return table.concat(parts, " ")
end
