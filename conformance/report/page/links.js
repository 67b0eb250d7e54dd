// Loss, delay and relaying from each peer to each other, in the second up to the cursor.
import { button, byId, setText } from "page/dom.js";
import { STALE, TIME_UNIT } from "page/game.js";
import { levelOf, PairGrid } from "page/pair_grid.js";
import { SECOND } from "page/table.js";
import { counted, duration, milliseconds } from "page/words.js";

/** Two clocks hardly drift apart in this time. */
const CLOCK_REACH = 20 * SECOND;
/** A heard bit is also clear for a moment when a delay rises. */
const DOWN_AFTER = SECOND / 2;
const DEFAULT_THRESHOLD = 25000;

class Link {
    /**
     * @param {import("page/game.js").Game} game
     * @param {number} from
     * @param {number} to
     * @param {number} now
     */
    constructor(game, from, to, now) {
        this.game = game;
        this.from = from;
        this.to = to;
        this.now = now;
        this.first = game.ofPairs.back(now, SECOND);
    }

    /** @param {string} measure */
    sum(measure) {
        return Math.max(0, this.game.ofPairs.sum(this.game.pair(this.from, this.to, measure), this.first, this.now));
    }

    /** @param {string} measure */
    newest(measure) {
        return this.game.ofPairs.newest(this.game.pair(this.from, this.to, measure), this.now, STALE);
    }

    /** In percent: the recipient's own figure, or else the share that the capture lacks. A capture that lacks
     * nothing may have been taken before the loss. */
    loss() {
        const reported = this.newest("reportedLoss");
        const missing = this.sum("missing") || NaN;
        return Math.round(100 * (isNaN(reported) ? missing / (missing + this.sum("datagrams")) : reported / 255));
    }

    /** The longest, one way. As NTP does, it takes the fastest exchange nearby to have been as fast in both directions. */
    delay() {
        const table = this.game.ofPairs;
        const [there, back] = [this.game.pair(this.from, this.to, "transit"), this.game.pair(this.to, this.from, "transit")];
        let [fastest, offset] = [Infinity, NaN];
        const last = table.interval(table.edges[this.now + 1] + CLOCK_REACH);
        for (let i = table.back(this.now, CLOCK_REACH); i <= last; i++) {
            const returned = there[i] < Infinity ? table.newest(back, i, SECOND / 4) : NaN;
            if (there[i] + returned < fastest)
                [fastest, offset] = [there[i] + returned, (there[i] - returned) / 2];
        }
        const transits = there.slice(this.first, this.now + 1).filter(transit => !isNaN(transit));
        const measured = Math.max(0, Math.max(this.newest("transit"), ...transits) - offset);
        return TIME_UNIT * (isNaN(measured) ? this.newest("reportedRoundTrip") / 2 : measured);
    }

    /** In percent of the copies of the first peer's messages that were sent to the second. */
    relayed() {
        return 100 * this.sum("relayed") / (this.sum("relayed") + this.sum("direct"));
    }

    isDown() {
        const table = this.game.ofPairs;
        const heard = this.game.pair(this.from, this.to, "heard");
        return this.newest("heard") === 0 && !table.sum(heard, table.back(this.now, DOWN_AFTER), this.now);
    }

    describe() {
        const [from, to] = [this.from, this.to].map(peer => this.game.peers[peer].id);
        const clauses = [];
        if (this.isDown())
            clauses.push(`peer ${to} does not hear peer ${from} directly`);
        if (!isNaN(this.newest("reportedLoss")))
            clauses.push(`peer ${to} reports ${this.loss()}% loss`);
        if (!isNaN(this.delay()))
            clauses.push(`up to about ${milliseconds(this.delay())} one way`);
        clauses.push(`${counted(this.sum("datagrams"), "datagram")} captured` +
            (this.sum("missing") ? ` and ${this.sum("missing")} missing` : ""));
        if (this.sum("relayed"))
            clauses.push(`${this.relayed().toFixed(0)}% of the copies of its messages came from others, ` +
                `last from peer ${this.newest("relay")}`);
        return `${from} → ${to}: ${clauses.join("; ")}.`;
    }
}

/**
 * @param {number} value
 * @param {string} text
 * @param {number[]} limits
 * @returns {import("page/pair_grid.js").Cell}
 */
const cell = (value, text, limits) => isNaN(value) ? { text: "·", level: "none" } : { text, level: levelOf(value, limits) };

/** @type {Record<string, {note: string, cell: (link: Link) => import("page/pair_grid.js").Cell}>} */
const MEASURES = {
    Loss: {
        note: "Datagrams lost",
        cell: link => link.isDown() ? { text: "down", level: 3 } : cell(link.loss(), `${link.loss()}%`, [2, 5, 20]),
    },
    Delay: {
        note: "The longest delay, estimated in milliseconds",
        cell: link => {
            const half = (link.game.peers[link.to].threshold || DEFAULT_THRESHOLD) / 2000;
            const delay = link.delay();
            return cell(delay, milliseconds(delay).replace(" ms", ""), [0.7 * half, half, 2 * half]);
        },
    },
    Relaying: {
        note: "Copies of a peer’s messages that others sent",
        cell: link => cell(link.relayed(),
            `${link.relayed().toFixed(0)}%${link.relayed() >= 50 ? `\nvia ${link.newest("relay")}` : ""}`, [10, 50, 80]),
    },
};

/** @param {import("page/view.js").View} view */
export function showLinks(view) {
    const grid = new PairGrid(view, byId("links"), byId("links-detail"), "Links", "from ╲ to");
    let chosen = "Loss";
    const choices = Object.keys(MEASURES).map(name => button({}, () => {
        chosen = name;
        draw();
    }, name));
    byId("links-measure").append(...choices);

    function draw() {
        const { game } = view;
        const table = game.ofPairs;
        const now = table.interval(view.cursor);
        const span = table.edges[now + 1] - table.edges[table.back(now, SECOND)];
        choices.forEach(choice => choice.setAttribute("aria-pressed", String(choice.textContent === chosen)));
        setText(byId("links-note"), `${MEASURES[chosen].note}, from row to column, in the ${duration(span)} up to the cursor`);
        grid.fill(chosen + now,
            (from, to) => from === to ? { text: "", level: "none" } : MEASURES[chosen].cell(new Link(game, from, to, now)),
            new Link(game, view.peer, view.other, now).describe());
    }
    view.watch(["incident"], () => {
        const cause = view.incident ? view.incident.cause : "";
        chosen = ["slow-link", "jitter", "narrow-link"].includes(cause) ? "Delay" : "Loss";
    });
    view.watch(["cursor", "pair", "look"], draw);
}
