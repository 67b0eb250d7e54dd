"""Everything that a joined peer sends to other peers, and when."""

from functools import partial
from typing import Dict, List, Optional

from . import cells, wire
from .clock import LONG_AGO, MILLISECOND, SECOND
from .encoding import Cell
from .forwarding import Forwarder, discard_unneeded
from .links import REACHABLE_FOR
from .membership import Contact, Roster
from .outbox import Outbox
from .signals import Links, Mark, Relay
from .status import OwnStatus
from .timers import Spans
from .trust import Trust

_PROBE_FOR = 180 * SECOND
_ASK_RELAY_AFTER = 100 * MILLISECOND
_FAREWELL_PERIOD = 100 * MILLISECOND
# What can fall due for one member at one time, for each other member, and how many fit in the reserve.
_BYTES_PER_MEMBER, _MEMBERS_IN_RESERVE = 1_500, 5


class _Round:
    """What all the datagrams of one step have in common."""

    def __init__(self, roster: Roster, urgent: bool) -> None:
        self._roster = roster
        self.urgent = urgent and roster.pace.obliging
        self.row = roster.own_row()
        heard = frozenset(
            peer for peer, member in roster.members.items() if member.link.silence() <= roster.pace.heard)
        self.own_row = self.row.encode() + self.row.encode_heard(heard)
        self.leavers = [contact for contact in roster.outsiders.values() if roster.pace.obliging
                        and contact.removed_for == "leave" and roster.clock.now < contact.removed_at + SECOND]
        self.queues = {roster.id: roster.queue, **{c.id: c.queue for c in roster.followed() + self.leavers}}
        self._relayed: Optional[Dict[int, bytes]] = None

    def relayed_rows(self) -> Dict[int, bytes]:
        if self._relayed is None:
            self._relayed = {peer: self.row.encode_relayed(peer, member.row.entries)
                             for peer, member in sorted(self._roster.members.items()) if member.row.entries}
        return self._relayed


class _Correspondence:
    """What has been sent to one other peer, and what falls due for it."""

    def __init__(self, roster: Roster, status: OwnStatus, contact: Contact) -> None:
        self._roster = roster
        self._clock = roster.clock
        self._pace = roster.pace
        self._status = status
        self._contact = contact
        self._spans = Spans(roster.clock)
        self._forwarder = Forwarder(roster, status, contact, self._spans, self._send_status)
        self._serials: Dict[int, int] = {}
        self._status_at = LONG_AGO
        self._links_at = roster.clock.now
        self._told_cell: Optional[Cell] = None
        self._told_mark: Optional[Mark] = None
        self._told_leaving = False
        self._gap_due = False
        self._next_row = 0

    def prepare(self) -> None:
        """Comes before any STATUS of this step is made, so that each has all the marks."""
        self._gap_due = self._forwarder.review_gap()

    def write_to_member(self, outbox: Outbox, shared: _Round) -> None:
        roster = self._roster
        crowd = max(0, len(roster.members) - _MEMBERS_IN_RESERVE)
        self._spans.margin = crowd * _BYTES_PER_MEMBER * SECOND // roster.game.rate_limit
        self._spans.begin_step()
        self._own_status(outbox)
        self._others(outbox, shared)
        self._forwarder.send_oldest(outbox, shared.queues, shared.urgent)
        self._forwarder.send_unsent(outbox)
        send_rows = partial(self._send_rows, outbox, shared)
        if len(roster.members) > 1:  # MATRIX-6
            self._spans.run("rows", 2 * SECOND, 2 * SECOND // self._pace.rows, send_rows)
        self._acknowledge(outbox, roster.game.ack_deadline // self._pace.ack)
        self._forwarder.send_bulk(outbox)
        if outbox and self._pace.obliging:
            self._hints(outbox)
        if outbox and self._pace.eager and not outbox.has_rows and not self._next_row:
            send_rows(True)
            self._next_row = 0  # These are extra, and must not cut short the next full set.
        if outbox:
            self._contact.ack_owed_since = None

    def write_to_outsider(self, outbox: Outbox) -> bool:
        """MEMBER-13 and CELL-6. Tells whether more may fall due for it with time alone."""
        contact, now = self._contact, self._clock.now
        self._spans.begin_step()
        self._acknowledge(outbox, 0)
        if contact.left_at is not None:
            return now < contact.removed_at + SECOND
        if not self._pace.obliging:
            return False
        knocked = contact.link.silence() == 0 and self._roster.id in contact.row.columns
        moved_away = contact.removed_at == now and self._told_cell != self._roster.cell
        probing = contact.removed_for == "timeout" and now < contact.removed_at + _PROBE_FOR
        introduced, contact.server_lists_it = contact.server_lists_it and not probing, False
        if moved_away or ((knocked or introduced) and now >= self._status_at + SECOND // 2):
            self._send_status(outbox, True)
        elif probing:
            self._spans.run("probe", 2 * SECOND, SECOND, partial(self._send_status, outbox))
        return probing

    def _acknowledge(self, outbox: Outbox, delay: int) -> None:
        """LINK-5."""
        contact = self._contact
        if contact.ack_owed_since is None:
            return
        hurry = contact.urgent and self._pace.obliging
        if (outbox or hurry or self._clock.reached(contact.ack_owed_since + delay)) and outbox.add(b""):
            contact.ack_owed_since = None

    def _own_status(self, outbox: Outbox) -> None:
        """Any STATUS serves all the rules that call for one, so each runs on the same send."""
        roster, contact, spans, obliging = self._roster, self._contact, self._spans, self._pace.obliging
        deadline = roster.game.forward_deadline
        send = partial(self._send_status, outbox)
        if self._status.leaving and not self._told_leaving:  # MEMBER-10
            send(False)
        elif self._status.leaving and obliging and roster.id in contact.row.columns:  # MEMBER-12
            spans.run("farewell", SECOND, _FAREWELL_PERIOD, send)
        mark = self._status.marks.get(contact.id)
        if contact.row.asks(roster.id) or (self._gap_due and obliging):  # MEMBER-5, FORWARD-8
            period = deadline // self._pace.repeat + contact.link.round_trip
            spans.run("mark", deadline, period if contact.link.reachable() else deadline, send,
                      at_once=obliging and mark != self._told_mark)
        if roster.cell != self._told_cell and roster.cell_changed_at >= contact.admitted_at:  # CELL-1
            spans.run("cell", deadline, deadline // self._pace.repeat, send, at_once=obliging)
        # MEMBER-4, MEMBER-14
        period = SECOND // self._pace.status
        if self._status_at >= contact.admitted_at:
            since = self._status_at
        else:
            since = contact.admitted_at - (period if obliging else 0)
        latest = spans.latest(SECOND)
        if self._clock.reached(since + min(period, latest)):
            send(not self._clock.reached(since + latest))
        self._clock.reached(self._status_at + min(period, latest))

    def _send_status(self, outbox: Outbox, optional: bool) -> bool:
        roster, peer = self._roster, self._contact.id
        if outbox.has_status:
            return True
        status = self._status.make(peer, self._serials.get(roster.id, 0))
        if not (outbox.add(roster.game.encode(), optional) and outbox.add(status.encode(), optional)):
            return False
        outbox.has_status = True
        self._status.note_sent(status)
        self._serials[roster.id] = status.serial
        self._status_at = self._clock.now
        self._told_cell, self._told_leaving = status.cell, status.leaving
        self._told_mark = status.marks.get(peer)
        return True

    def _others(self, outbox: Outbox, shared: _Round) -> None:
        """MEMBER-7, CELL-4 and MEMBER-12."""
        roster, contact, pace = self._roster, self._contact, self._pace
        newest = contact.row.newest
        if newest is None or not contact.link.reachable():
            return
        for peer, other in roster.members.items():
            if other is contact or (peer in newest.heard and not pace.eager):
                continue
            if peer not in newest.row.columns:
                if roster.game.cell_size and not cells.neighbours(contact.cell, other.cell):
                    continue
                if self._clock.now - other.sign_of_life_at <= REACHABLE_FOR:
                    send = partial(self._introduce, outbox, other)
                    self._spans.run(("member", peer), SECOND, SECOND // pace.status, send, pace.obliging)
            self._pass_on_status(outbox, other)
        for leaver in shared.leavers:
            if leaver.id in contact.row.columns:
                self._pass_on_status(outbox, leaver)

    def _introduce(self, outbox: Outbox, other: Contact, optional: bool) -> bool:
        return outbox.add(other.introduction().encode(), optional)

    def _pass_on_status(self, outbox: Outbox, other: Contact) -> None:
        status = other.status
        if status and status.serial > self._serials.get(other.id, 0):
            if self._spans.run(("status", other.id, self._serials.get(other.id)), SECOND,
                               SECOND // self._pace.status, partial(outbox.add, status.encode()),
                               self._pace.obliging):
                self._serials[other.id] = status.serial

    def _send_rows(self, outbox: Outbox, shared: _Round, optional: bool) -> bool:
        """All the rows can be more than one burst, so it goes on from where the rate limit stopped it."""
        for owner, row in shared.relayed_rows().items():
            if owner >= self._next_row and owner != self._contact.id and not outbox.add_row(row, optional):
                self._next_row = owner
                return False
        self._next_row = 0
        return True

    def _hints(self, outbox: Outbox) -> None:
        """RELAY and LINKS ride on datagrams that go anyway (FORWARD-6, LINK-8)."""
        members, contact = self._roster.members, self._contact
        unheard = [origin for origin in contact.relays_for
                   if origin in members and members[origin].link.silence() > _ASK_RELAY_AFTER]
        contact.relays_for.clear()
        if unheard:
            outbox.add(Relay(unheard).encode(), optional=True)
        if self._clock.now >= self._links_at + SECOND:
            self._links_at = self._clock.now
            reports = [(peer, m.link.loss(), m.link.round_trip) for peer, m in members.items()]
            outbox.add(Links(reports).encode(), optional=True)


class Sender:
    def __init__(self, roster: Roster, status: OwnStatus, trust: Trust) -> None:
        self._roster = roster
        self._status = status
        self._trust = trust
        self._correspondences: Dict[int, _Correspondence] = {}

    def send_due(self, urgent: bool) -> List[wire.Packet]:
        roster = self._roster
        self._status.review()
        discard_unneeded(roster, self._status)
        shared = _Round(roster, urgent)
        contacts = [*roster.members.values(), *roster.outsiders.values()]
        for contact in contacts:
            if contact.id not in self._correspondences:
                self._correspondences[contact.id] = _Correspondence(roster, self._status, contact)
            if contact.id in roster.members:
                self._correspondences[contact.id].prepare()
        packets = []
        for contact in contacts:
            # MEMBER-17: a silent peer's addresses take turns.
            addresses = contact.addresses() if roster.pace.obliging else contact.addresses()[:1]
            outbox = Outbox(contact.rate, shared.own_row, self._trust.overhead)
            correspondence = self._correspondences[contact.id]
            if contact.id not in roster.members:
                if not addresses or not correspondence.write_to_outsider(outbox):
                    del roster.outsiders[contact.id]
            elif addresses:
                correspondence.write_to_member(outbox, shared)
            for body in outbox.bodies():
                address = addresses[contact.link.sent % len(addresses)]
                header = contact.link.next_header(roster.game_id, roster.id, contact.id)
                packets.append((address, wire.encode(self._trust, header, body, shared.urgent)))
        return packets

    def forget(self, peer: int) -> None:
        self._correspondences.pop(peer, None)
        self._status.forget(peer)
