// Builds elements. Text goes in only as text nodes.

/** @param {string} id */
export function byId(id) {
    return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string>} attributes
 * @param {(Node | string)[]} children
 */
export function element(tag, attributes, ...children) {
    const made = document.createElement(tag);
    for (const [name, value] of Object.entries(attributes))
        made.setAttribute(name, value);
    made.append(...children);
    return made;
}

/** @param {Record<string, string>} attributes @param {() => void} act @param {(Node | string)[]} children */
export function button(attributes, act, ...children) {
    const made = element("button", attributes, ...children);
    made.addEventListener("click", act);
    return made;
}

/**
 * Leaves the page alone if nothing changes.
 * @param {Element} target
 * @param {string} text
 */
export function setText(target, text) {
    if (target.textContent !== text)
        target.textContent = text;
}

/**
 * For a screen reader.
 * @param {string} text
 */
export function announce(text) {
    setText(byId("announcement"), text);
}

/** @param {string} label @param {string} text */
export function copyable(label, text) {
    const code = element("code", {}, text);
    const copy = button({ class: "small", "aria-label": `Copy: ${label}` }, async () => {
        /** @type {Selection} */ (getSelection()).selectAllChildren(code);
        try {
            await navigator.clipboard.writeText(text);
            copy.textContent = "Copied";
        } catch (refusal) {
            copy.textContent = "Press Ctrl-C";
        }
        announce(copy.textContent);
        setTimeout(() => setText(copy, "Copy"), 2000);
    }, "Copy");
    return element("div", { class: "copyable" }, element("span", { class: "quiet" }, label), code, copy);
}

/**
 * Makes a row the current one of its list, and scrolls the list, never the page.
 * @param {HTMLElement} list
 * @param {number} place
 * @param {boolean} centre even if it is in sight
 */
export function markCurrent(list, place, centre) {
    const row = list.children[place];
    const before = list.querySelector("[aria-current]");
    if (before === row && !centre)
        return;
    if (before)
        before.removeAttribute("aria-current");
    if (!(row instanceof HTMLElement))
        return;
    row.setAttribute("aria-current", "true");
    const top = row.offsetTop - list.scrollTop;
    if (centre || top < 0 || top + row.offsetHeight > list.clientHeight)
        list.scrollTop = row.offsetTop - (list.clientHeight - row.offsetHeight) / 2;
}

/** @type {Map<string, string>} */
const colours = new Map();
export const darkScheme = matchMedia("(prefers-color-scheme: dark)");
darkScheme.addEventListener("change", () => colours.clear());

/**
 * From style.css.
 * @param {string} name
 */
export function colour(name) {
    if (!colours.has(name))
        colours.set(name, getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim());
    return String(colours.get(name));
}
