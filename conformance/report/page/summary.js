// The top of the page: what went wrong, worst first.
import { byId, copyable, element, setText } from "page/dom.js";
import { icon, MARKS } from "page/marks.js";
import { counted, duration } from "page/words.js";

const MOST_UNFOLDED = 3;

/** @typedef {import("page/data.js").Description} Description */

/** @param {import("page/data.js").Incident} incident @param {number} rank @param {Description} all */
function rowOf(incident, rank, all) {
    const isShown = all.games.some(game => game.id === incident.game && game.peers.length);
    const when = `${incident.when}${all.games.length > 1 ? ` in game ${incident.game}` : ""}` +
        (incident.to > incident.from ? `, for ${duration(incident.to - incident.from)}` : "");
    return element("li", { class: "incident", "data-rank": String(rank) },
        element("span", { class: "kind" }, icon(MARKS[incident.kind]), `${rank} · ${incident.kind}`),
        element("h3", {}, isShown ? element("a", { href: `#incident-${rank}` }, incident.headline) : incident.headline),
        element("span", { class: "when quiet" }, when),
        element("p", {}, incident.explanation),
        element("details", {},
            element("summary", {}, incident.replay ? "Packets, filter and replay command" : "Packets and filter"),
            copyable("Packets", incident.packets.join(", ")),
            copyable("Filter", incident.filter),
            ...incident.replay ? [copyable("Replay", incident.replay)] : []));
}

/**
 * The heading, and a sentence for when there is no incident.
 * @param {Description} all
 * @param {boolean} showsEnough
 */
function verdictOf({ capture, incidents, leftOut }, showsEnough) {
    if (!capture.hasTraffic)
        return ["No Ghost/I3P traffic", "Nothing in this capture is a Ghost/I3P datagram, so there is no game to draw."];
    if (incidents.length)
        return [`${incidents.length === 1 ? "One thing" : counted(incidents.length + leftOut.incidents, "thing")} went wrong`, ""];
    if (!showsEnough)
        return ["Too little to tell", "No incident was found, but the capture shows too little to call the game healthy."];
    return ["Nothing went wrong", "The capture shows a healthy game: no stutter, boot, gap, timeout, ban or violation."];
}

/** @param {Description} all @param {boolean} hasRows of any peer, which the server's traffic lacks */
export function showSummary(all, hasRows) {
    const { capture, games } = all;
    const showsEnough = hasRows && !capture.undecided.length;
    const [verdict, sentence] = verdictOf(all, showsEnough);
    const files = capture.files.length > 2 ? counted(capture.files.length, "file") : capture.files.join(" and ");
    const peers = games.reduce((count, game) => count + game.peers.length + game.peersLeftOut, 0);
    const span = Math.max(...games.map(game => game.to)) - Math.min(...games.map(game => game.from));
    document.title = `${files}: ${verdict}`;
    setText(byId("verdict"), verdict);
    setText(byId("subtitle"), [files, counted(capture.packets, "packet"),
        ...games.length > 1 ? [counted(games.length + all.leftOut.games, "game")] : [],
        ...games.length ? [counted(peers, "peer"), duration(span)] : []].join(" · "));

    const rows = all.incidents.map((incident, place) => rowOf(incident, place + 1, all));
    const folded = rows.splice(MOST_UNFOLDED);
    byId("summary").className = "card";
    byId("summary").append(rows.length ? element("ol", {}, ...rows) : element("p", { class: showsEnough ? "healthy" : "" }, sentence));
    if (folded.length)
        byId("summary").append(element("details", {},
            element("summary", {}, counted(folded.length, "lesser incident")), element("ol", {}, ...folded)));
}

/**
 * Makes the headlines, and an address that ends in #incident-N, lead into the pictures.
 * @param {import("page/view.js").View} view
 */
export function linkSummary(view) {
    /** @param {string} hash */
    function follow(hash) {
        const incident = view.incidents[Number(hash.replace("#incident-", "")) - 1];
        if (incident && view.showIncident(incident)) {
            byId("cursor").focus({ preventScroll: true });
            queueMicrotask(() => byId("pictures").scrollIntoView());
        }
    }
    byId("summary").querySelectorAll("a").forEach(link => link.addEventListener("click", () => follow(link.hash)));
    addEventListener("hashchange", () => follow(location.hash));
    view.watch(["incident"], () => byId("summary").querySelectorAll(".incident").forEach((row, place) =>
        row.setAttribute("aria-current", String(view.incidents[place] === view.incident))));
    follow(location.hash);
}
