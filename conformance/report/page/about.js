// What the capture is, and what it can't show.
import { byId, element } from "page/dom.js";
import { counted, duration, peerList, sentence } from "page/words.js";

const MODES = ["I3P alone", "Ghost", "fixed membership", "plain AS"];
const TRUST = ["open", "keyed", "signed"];
const SHORTEST_INTERVAL = 20000;

/** @typedef {import("page/data.js").Description} Description @typedef {import("page/game.js").Game} Game */

/** @param {Game} game */
function limitsOfGame(game) {
    const { isOneHost, parameters, peersLeftOut, peers } = game.about;
    const early = peers.filter(peer => game.hasRows && !peer.wasWelcomed).map(peer => peer.id);
    const [ofPeers, ofPairs] = [game.ofPeers.longestInterval(), game.ofPairs.longestInterval()];
    return [
        !game.hasRows && "It shows nothing of the play in this game.",
        game.hasRows && isOneHost && peers.length > 2 &&
            "It holds only one host’s traffic. " +
            "Links between the others are known only from what they report, and their relaying not at all.",
        early.length === peers.length && "It starts after the game did. Earlier joins, drops and their causes are not in it.",
        early.length > 0 && early.length < peers.length &&
            `It lacks the joining of ${early.length > 8 ? "" : early.length > 1 ? "peers " : "peer "}${peerList(early)}.`,
        !parameters && "It lacks the game’s parameters, so no spheres are drawn and the radius is assumed.",
        game.hasRows && !game.playsGhost && "It has no Ghost messages, so there are no frames, waits, thresholds or arena.",
        ofPairs > SHORTEST_INTERVAL &&
            `The game is summarised: a point stands for up to ${duration(ofPeers)} in the timeline and the arena, ` +
            `and ${duration(ofPairs)} for a pair of peers${game.incidents.length ? ", and less around the worst incidents" : ""}. ` +
            "Waits and delays are the longest in that time.",
        peersLeftOut > 0 && `${counted(peersLeftOut, "more peer")} had no room in the pictures.`,
        "A packet in a capture may have been lost afterwards, so loss is the recipient’s own figure where it gives one. " +
            "One-way delays assume that the fastest exchange was symmetric.",
        game.hasMoves &&
            "The arena leaves out height. Its spheres are worked out from the chosen peer’s rows, and can be a few frames off.",
    ];
}

/** @param {Description} all */
function limitsOfCapture({ capture, leftOut, incidents }) {
    return [
        ...capture.missing.map(sentence),
        leftOut.games > 0 && `${counted(leftOut.games, "more game")} had no room in the pictures.`,
        leftOut.incidents > 0 && `${counted(leftOut.incidents, "lesser incident")} had no room. ghost-conform why lists them.`,
        leftOut.events > 0 &&
            `${counted(leftOut.events, "event")} of the commonest kinds had no room. An even sample is shown, and more around incidents.`,
        leftOut.symptoms > 0 && `${counted(leftOut.symptoms, "later wait")} or drops were too many to be traced to a cause.`,
        incidents.length > 0 && "A violation is proved. A cause is the best reading of the evidence.",
        !capture.hasTraffic && "Traffic inside an encrypted tunnel, or on another interface than the one captured, can’t be seen.",
    ];
}

/** @param {Game} game */
function factsOfGame({ about, peers }) {
    const { parameters } = about;
    const isPipelined = parameters && parameters.depth > 1;
    const kind = !parameters ? [] : [MODES[parameters.mode],
        ...parameters.mode ? [`a frame every ${duration(parameters.frame_period)}`] : [],
        ...isPipelined ? [`up to ${parameters.depth} in flight`] : []];
    return [
        ["Game", [about.id, TRUST[about.trust], ...kind, counted(about.datagrams, "datagram")].join(" · ")],
        ["Peers", peers.map(peer => [`${peer.id}: ${peer.address || "heard of only through others"}`,
            ...peer.threshold ? [`threshold ${duration(peer.threshold)}`, `max_wait ${duration(peer.maxWait)}`] : []]
            .join(" · ")).join("\n")],
    ];
}

/** @param {Description} all @param {?Game} game */
export function showAbout(all, game) {
    const limits = [...limitsOfCapture(all), ...game ? limitsOfGame(game) : []];
    const facts = [
        [all.capture.files.length > 1 ? "Files" : "File", all.capture.files.join("\n")],
        ["Comment", all.capture.comment.trim()],
        ...game ? factsOfGame(game) : [],
        ["Violations", Object.entries(all.broken).map(([id, { count }]) => `${id} × ${count}`).join(", ")],
    ];
    byId("limits").replaceChildren(...limits.flatMap(limit => limit ? [element("li", {}, limit)] : []));
    byId("facts").replaceChildren(...facts.flatMap(([name, text]) =>
        text ? [element("dt", {}, name), element("dd", {}, text)] : []));
    byId("about").hidden = false;
}
