// The chosen peer's round trips to the others, against its threshold.
import { axis, ceiling, TimeChart } from "page/chart.js";
import { byId, colour, setText } from "page/dom.js";
import { STALE, TIME_UNIT } from "page/game.js";
import { circle, fillLegend, LINE } from "page/marks.js";
import { SECOND } from "page/table.js";
import { milliseconds } from "page/words.js";

/**
 * End to end by Ghost's echoes, or with I3P alone that of the link.
 * @param {import("page/game.js").Game} game
 * @param {number} peer
 * @param {number} other
 */
function roundTrips(game, peer, other) {
    const held = (/** @type {Float64Array} */ series, span = SECOND / 2) => game.ofPairs.held(series, span, TIME_UNIT);
    if (game.playsGhost)
        return held(game.pair(peer, other, "roundTrip"));
    const back = held(game.pair(other, peer, "transit"));
    const reported = held(game.pair(other, peer, "reportedRoundTrip"), STALE);
    return held(game.pair(peer, other, "transit")).map((there, i) =>
        there === null || back[i] === null ? reported[i] : Math.max(0, there + Number(back[i])));
}

/**
 * The places of the points that would not hide one another.
 * @param {import("vendor/uplot/uPlot.esm.js")} plot
 * @param {(?number)[]} values
 */
function spacedOut(plot, values) {
    let last = [-Infinity, 0];
    return [...values.keys()].filter(i => {
        const at = [plot.valToPos(plot.data[0][i], "x"), plot.valToPos(Number(values[i]), "y")];
        const isClear = values[i] !== null && (at[0] - last[0] > 14 || Math.abs(at[1] - last[1]) > 5);
        last = isClear ? at : last;
        return isClear;
    });
}

/** @param {import("page/view.js").View} view */
export function showRoundTrips(view) {
    /** @type {?TimeChart} */
    let chart = null;
    /** @type {(?number)[]} */
    let chosen = [];
    view.watch(["pair"], () => {
        const { game, peer, other } = view;
        const table = game.ofPairs;
        const threshold = game.peers[peer].threshold / 1000;
        const rest = [...game.peers.keys()].filter(each => each !== peer && each !== other)
            .map(each => roundTrips(game, peer, each));
        const profile = Array.from(game.pair(peer, other, "profile"), value => isNaN(value) ? null : value * TIME_UNIT);
        chosen = roundTrips(game, peer, other);
        const line = (/** @type {string} */ name, /** @type {number} */ width) =>
            ({ stroke: () => colour(name), width, points: { show: false } });
        if (chart)
            chart.plot.destroy();
        chart = new TimeChart(view, byId("round-trips"), {
            height: 190,
            padding: [10, 16, 0, 0],
            scales: { y: { range: () => [0, 1.04 * ceiling(view, table, [chosen, profile, ...rest], Math.max(1, threshold * 1.2))] } },
            axes: [axis({ size: 24, space: 70 }, " s"), axis({ size: 56, space: 32 }, " ms")],
            series: [{}, ...rest.map(() => line("other", 1)), { ...line("trouble", 1.5), dash: [6, 4] }, line("accent", 2),
                { paths: () => null, points: {
                    show: true, size: 6, stroke: () => colour("ink"), fill: () => colour("card"),
                    filter: plot => spacedOut(plot, profile),
                } }],
        }, [table.seconds, ...rest, table.seconds.map(() => threshold || null), chosen, profile]);
        const [id, otherId] = [game.peers[peer].id, game.peers[other].id];
        setText(byId("round-trips-title"), `Round trips of peer ${id}`);
        fillLegend(byId("round-trips-legend"), [
            { name: `to peer ${otherId}`, path: "M-7-.5H7V.5H-7Z", colour: "accent" },
            ...rest.length ? [{ name: "to the others", path: LINE, colour: "other" }] : [],
            ...game.playsGhost ? [{ name: `its profile of peer ${otherId}, mean + σ`, path: circle(3), colour: "ink" }] : [],
            ...threshold ? [{ name: `threshold, ${milliseconds(threshold)}`, path: LINE, colour: "trouble", dash: [4, 3] }] : []]);
    });
    view.watch(["zoom", "look"], () => chart && chart.redraw());
    view.watch(["cursor", "pair"], () => {
        const { game, peer, other } = view;
        const now = game.ofPairs.interval(view.cursor);
        const profile = game.ofPairs.newest(game.pair(peer, other, "profile"), now, 2 * STALE) * TIME_UNIT;
        const threshold = game.peers[peer].threshold / 1000;
        const value = chosen[now];
        const verdict = threshold ? `, ${profile > threshold ? "over" : "within"} its threshold` : "";
        setText(byId("round-trips-detail"), (value === null
            ? `No echo gives the round trip to peer ${game.peers[other].id} at the cursor.`
            : `The round trip to peer ${game.peers[other].id} takes ${milliseconds(value)}.`) +
            (isNaN(profile) ? "" : ` Peer ${game.peers[peer].id} last gave its profile as ${profile.toFixed(1)} ms${verdict}.`));
        if (chart)
            chart.placeCursor();
    });
}
