// The top of the page: what went wrong, worst first.
import { byId, copyable, element, setText } from "page/dom.js";
import { icon, MARKS } from "page/marks.js";
import { counted, duration, sentence } from "page/words.js";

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
            ...incident.place ? [element("p", { class: "place quiet" }, `Packet ${incident.keyPacket} is ${incident.place}.`)] : [],
            copyable("Filter", incident.filter),
            ...incident.replay ? [copyable("Replay", incident.replay)] : []));
}

/**
 * The heading, and a sentence for when there is no incident.
 * @param {Description} all
 */
function verdictOf({ capture, incidents, leftOut }) {
    if (!capture.hasTraffic)
        return ["No Ghost/I3P traffic", "Nothing in this capture is a Ghost/I3P datagram, so there is no game to draw."];
    if (incidents.length)
        return [`${incidents.length === 1 ? "One thing" : counted(incidents.length + leftOut.incidents, "thing")} went wrong`, ""];
    if (capture.undecided.length)
        return ["Too little to tell", "No incident was found, but the capture shows too little to call the game healthy."];
    return ["Nothing went wrong", "The capture shows a healthy game: no stutter, boot, gap, timeout, ban or violation."];
}

/** @param {Description} all */
export function showSummary(all) {
    const { capture, games } = all;
    const warnings = capture.hasTraffic ? [...capture.undecided.map(sentence), ...capture.clocks] : [];
    const [verdict, summary] = verdictOf(all);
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
    byId("summary").append(rows.length ? element("ol", {}, ...rows)
        : element("p", { class: capture.undecided.length ? "" : "healthy" }, summary));
    if (folded.length)
        byId("summary").append(element("details", {},
            element("summary", {}, counted(folded.length, "lesser incident")), element("ol", {}, ...folded)));
    byId("summary").append(...warnings.map(warning => element("p", { class: "warning" }, warning)));
    if (capture.merge && capture.hasTraffic)
        byId("summary").append(element("details", { id: "merged" },
            element("summary", {}, `Packet numbers and times count through the ${capture.files.length} files`),
            element("p", {}, "The filters go by the time of day, so they work in any of the files. " +
                "This command writes one file in which Wireshark shows the numbers and times of this page."),
            copyable("Merge", capture.merge)));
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
