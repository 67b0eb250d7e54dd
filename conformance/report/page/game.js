// One game, and what can be asked of it. A peer is named by its place in `peers`.
//
// Of a peer, in each interval:
//   datagrams, messages, openings   how many it sent, broadcast and opened
//   clock                           game time, less capture time and the game's epoch
//   frame, wait                     the highest, and the longest
//   x, y, z, moveFrame, moveNumber  its last move, with that move's frame and message
//   active, team, booted, banned    its last sets
// Of a pair (a, b):
//   datagrams, missing              on the link from a to b; numbers that the capture lacks
//   transit                         the longest on that link, plus the offset of the two clocks
//   heard                           b's heard bit for a was set in any row
//   reportedLoss, reportedRoundTrip from b's LINKS
//   direct, relayed, relay          copies of a's messages sent to b by a and by others, and the last of those
//   roundTrip                       the longest from a to b and back, by Ghost's echoes
//   profile                         mean + σ, as a gave it for b
//   entry                           b's entry for a, or -1 while it is asking
import { SECOND, Table } from "page/table.js";

/** The unit of the measures that are times, in milliseconds. */
export const TIME_UNIT = 0.1;
const SET_BITS = 30;
/** One window alone would beat against the frame period. */
const RATE_REACHES = [0.19, 0.23, 0.27, 0.31].map(share => share * SECOND);
/** A peer that has said nothing for this long is not shown as it last was. */
export const STALE = 2 * SECOND;

export class Game {
    /**
     * @param {import("page/data.js").GameDescription} game
     * @param {import("page/data.js").Description} all
     * @param {import("page/data.js").ValueReader} reader
     */
    constructor(game, all, reader) {
        this.about = game;
        this.peers = game.peers;
        this.from = game.from;
        this.to = Math.max(game.to, game.from + SECOND / 25);
        this.ofPeers = new Table(game.tables.peers, game.peers.length, reader);
        this.ofPairs = new Table(game.tables.pairs, game.tables.pairPlaces.filter(place => place >= 0).length, reader);
        this.events = all.events.filter(event => event.game === game.id).sort((a, b) => a.time - b.time);
        this.incidents = all.incidents.filter(incident => incident.game === game.id);
        this.playsGhost = this.peers.some((_, peer) => this.peer(peer, "frame").some(frame => frame >= 0));
        this.hasRows = this.peers.some((_, peer) => this.pair(peer, peer, "entry").some(entry => entry >= 0));
        this.hasMoves = this.peers.some((_, peer) => this.peer(peer, "moveFrame").some(frame => frame >= 0));
    }

    /** @param {number} peer @param {string} measure */
    peer(peer, measure) {
        return this.ofPeers.series(peer, measure);
    }

    /** @param {number} a @param {number} b @param {string} measure */
    pair(a, b, measure) {
        return this.ofPairs.series(this.about.tables.pairPlaces[a * this.peers.length + b], measure);
    }

    /**
     * -1 if it is not shown.
     * @param {number} id
     */
    placeOf(id) {
        return this.peers.findIndex(peer => peer.id === id);
    }

    /**
     * NaN if the capture does not tell.
     * @param {number} time
     * @param {number} peer whose clock, if it is known
     */
    gameTime(time, peer) {
        const interval = this.ofPeers.interval(time);
        for (const each of [peer, ...this.peers.keys()]) {
            const offset = this.ofPeers.newest(this.peer(each, "clock"), interval, STALE);
            if (!isNaN(offset))
                return time + Number(this.about.epoch) + offset * TIME_UNIT * 1000;
        }
        return this.about.epoch === null ? NaN : time + this.about.epoch;
    }

    /**
     * The series that holds `other`'s bit in one of `peer`'s sets, and that bit.
     * @param {number} peer
     * @param {string} set
     * @param {number} other
     */
    setBit(peer, set, other) {
        return { series: this.peer(peer, set + Math.floor(other / SET_BITS)), bit: 1 << other % SET_BITS };
    }

    /**
     * How `peer` treats `other`.
     * @param {number} peer
     * @param {number} other
     * @param {number} interval
     * @returns {"unknown" | "banned" | "team" | "active" | "booted" | "ghost"}
     */
    standing(peer, other, interval) {
        const said = this.ofPeers.newestInterval(this.peer(peer, "active0"), interval, STALE);
        if (said < 0)
            return "unknown";
        const isIn = (/** @type {string} */ set) => {
            const { series, bit } = this.setBit(peer, set, other);
            return series[said] & bit;
        };
        if (isIn("active"))
            return isIn("team") ? "team" : "active";
        return isIn("banned") ? "banned" : isIn("booted") ? "booted" : "ghost";
    }

    /**
     * How many have this peer booted or banned, for each interval.
     * @param {number} other
     */
    shutOut(other) {
        const table = this.ofPeers;
        const result = new Uint8Array(table.length);
        for (const peer of this.peers.keys()) {
            const { series: booted, bit } = this.setBit(peer, "booted", other);
            const banned = this.setBit(peer, "banned", other).series;
            for (let i = 0, until = -Infinity; i < table.length; i++) {
                if (!isNaN(booted[i]))
                    until = (booted[i] | banned[i]) & bit ? table.edges[i + 1] + STALE : -Infinity;
                result[i] += Number(table.edges[i] < until);
            }
        }
        return result;
    }

    /**
     * In milliseconds. A wait is reported when it ends, and covers the intervals that it lasted.
     * @param {number} peer
     */
    waits(peer) {
        const { edges } = this.ofPeers;
        const ended = this.peer(peer, "wait");
        const waits = this.ofPeers.held(ended, SECOND / 25, TIME_UNIT);
        for (let i = waits.length - 1, wait = 0, began = Infinity; i >= 0; i--) {
            if (edges[i] < began)
                wait = 0;
            if (ended[i] * TIME_UNIT >= wait) {
                wait = ended[i] * TIME_UNIT;
                began = edges[i] - wait * 1000;
            }
            waits[i] = wait || waits[i];
        }
        return waits;
    }

    /**
     * How many a second, over about half a second around each interval; null where the peer is not there.
     * @param {number} peer
     * @param {string} measure
     */
    rate(peer, measure) {
        const { edges, length } = this.ofPeers;
        const totals = [0];
        this.peer(peer, measure).forEach((count, i) => totals.push(totals[i] + (count || 0)));
        const { from, to } = this.peers[peer];
        const upTo = (/** @type {number} */ time) => {
            const i = this.ofPeers.interval(time);
            const [start, end] = [Math.max(edges[i], from), Math.min(edges[i + 1], to)];
            const share = end > start ? Math.max(0, Math.min(1, (time - start) / (end - start))) : 1;
            return totals[i] + (totals[i + 1] - totals[i]) * share;
        };
        return Array.from({ length }, (_, i) => {
            if (edges[i + 1] < from || edges[i] > to || to - from < SECOND / 10)
                return null;
            const middle = (edges[i] + edges[i + 1]) / 2;
            let rate = 0;
            for (const reach of RATE_REACHES) {
                const start = Math.max(from, Math.min(edges[i], middle - reach));
                const end = Math.min(to, Math.max(edges[i + 1], middle + reach));
                rate += (upTo(end) - upTo(start)) * SECOND / (end - start) / RATE_REACHES.length;
            }
            return rate;
        });
    }
}
