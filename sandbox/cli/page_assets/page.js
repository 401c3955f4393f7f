// Shows the data of a check. Names and messages from a game are only ever set as text.
"use strict";

const data = JSON.parse(document.getElementById("data").textContent);
const headings = new Map(data.headings);
const groupOrder = [...headings.keys()];
const SEVERITIES = ["failure", "remark", "dismissed", "fine"];
const SIGNS = { failure: "\u2715", remark: "!", dismissed: "\u2013", fine: "\u2713" };
const VIEW_NAMES = { top: "From above", iso: "Isometric" };
const DOT = "M-4 0a4 4 0 1 0 8 0a4 4 0 1 0 -8 0z";
const SQUARE = "M-6 -6h12v12h-12z";
const TRIANGLE = "M0 -7l7 12h-14z";
const CROSS = "M0 -3l4 -4l3 3l-4 4l4 4l-3 3l-4 -4l-4 4l-3 -3l4 -4l-4 -4l3 -3z";
const LONGEST_TITLE = 24;
const ROWS_AT_ONCE = 50;
const CLOSEST_ZOOM = 6;
const FRAMING_ZOOM = 2.5;
const REACHED = data.command === "verify" ? "verified" : "reached";

let shownLevel = null;
let chosenRow = null;
let views = [];
const buttonsOf = new Map(); // the buttons that stand for each row and each level

// Elements

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  node.className = className;
  node.append(...children);
  return node;
}

function shape(tag, attributes) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) {
    node.setAttribute(name, value);
  }
  return node;
}

function button(className, onClick, ...children) {
  const node = element("button", className, ...children);
  node.addEventListener("click", onClick);
  return node;
}

function fill(id, ...children) {
  document.getElementById(id).replaceChildren(...children);
}

function listButton(subject, severity, title, aside, reason, onClick) {
  const node = button(`row ${severity}`, onClick, element("span", "sign", SIGNS[severity]), element("span", "", title));
  node.append(element("span", "aside faint", aside));
  if (reason) {
    node.append(element("span", "reason faint", reason));
  }
  node.title = [title, aside, reason].filter(Boolean).join("\n");
  node.setAttribute("aria-current", subject === chosenRow || subject === shownLevel);
  const others = (buttonsOf.get(subject) ?? []).filter((other) => other.isConnected);
  buttonsOf.set(subject, [...others, node]);
  return node;
}

function markCurrent(subject, isCurrent) {
  for (const node of buttonsOf.get(subject) ?? []) {
    node.setAttribute("aria-current", isCurrent);
  }
}

// Returns a list that shows only so many items until more are asked for.
function longList(items, makeNode) {
  const list = element("div", "");
  let shown = 0;
  const more = button("more", showMore);
  function showMore() {
    more.remove();
    const next = items.slice(shown, shown + Math.max(ROWS_AT_ONCE, shown));
    list.append(...next.map(makeNode));
    shown += next.length;
    if (shown < items.length) {
      more.textContent = `Show more (${items.length - shown} left)`;
      list.append(more);
    }
  }
  showMore();
  return list;
}

// Words

function counted(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

function placeText(point) {
  return point.map((value) => (Math.round(value * 10) / 10 + 0).toFixed(1)).join(", ");
}

function sentence(text) {
  return text.charAt(0).toUpperCase() + text.slice(1) + (/[.?!]$/.test(text) ? "" : ".");
}

function tally(markers) {
  return `${markers.filter((marker) => marker.is_reached).length.toLocaleString("en")} of ${markers.length.toLocaleString("en")}`;
}

function levelWords(level) {
  if (level.rows.some((row) => row.group === "error")) {
    return "not checked";
  }
  const finishes = level.markers.filter((marker) => marker.is_finish);
  const collectables = level.markers.filter((marker) => !marker.is_finish);
  const words = [collectables.length ? `${tally(collectables)} collectables` : "no collectables"];
  if (finishes.length === 1) {
    words.push(finishes[0].is_reached ? `finish ${REACHED}` : `finish not ${REACHED}`);
  } else {
    words.push(finishes.length ? `${tally(finishes)} finishes` : "no finish");
  }
  return words.join(", ");
}

// Findings

function worstFirst(rows) {
  const rank = (row) => SEVERITIES.indexOf(row.severity) * groupOrder.length + groupOrder.indexOf(row.group);
  return rows.toSorted((a, b) => rank(a) - rank(b));
}

function isWrong(row) {
  return row.severity === "failure" || row.severity === "remark";
}

function rowButton(row, aside, hasReason) {
  // A Godot marker's name may begin with its scene's, and then only its end tells it from the others.
  const nodeName = row.level.markers[row.marker]?.source.split(/^node |\//).at(-1);
  const title = nodeName && row.title.length > LONGEST_TITLE && row.title.endsWith(nodeName) ? nodeName : row.title;
  return listButton(row, row.severity, title, aside, hasReason ? row.reason : "", () => choose(row));
}

// Returns the routes of a level, each with its points in metres. They are unpacked when it is first shown.
async function unpackRoutes(level) {
  if (!level.routes) {
    return [];
  }
  const bytes = Uint8Array.from(atob(level.routes), (letter) => letter.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  const routes = await new Response(stream).json();
  for (const route of routes) {
    route.points = [];
    let point = [0, 0, 0];
    for (let first = 0; first < route.moves.length; first += 3) {
      point = point.map((value, axis) => value + route.moves[first + axis] / 100);
      route.points.push(point);
    }
  }
  return routes;
}

function pointsBetween(route, firstTick, lastTick) {
  return route.points.slice(Math.floor(firstTick / route.stride), Math.ceil(lastTick / route.stride) + 1);
}

// One picture of a level, which can be panned and zoomed.
class View {
  constructor(level, name) {
    const { image, matrix, size } = level.views[name];
    this.level = level;
    this.matrix = matrix;
    this.size = size;
    this.svg = shape("svg", { role: "img", "aria-label": `${level.name}, ${VIEW_NAMES[name]}` });
    this.trails = shape("g", {});
    this.lines = shape("g", {});
    this.pins = shape("g", {});
    const picture = shape("image", { href: image, width: size[0], height: size[1], preserveAspectRatio: "none" });
    this.svg.append(picture, this.trails, this.lines, this.pins);
    const whole = button("", () => this.showAll(), "Whole level");
    this.figure = element("figure", "", this.svg, element("figcaption", "", VIEW_NAMES[name]), whole);
    this.svg.addEventListener("wheel", (event) => this.zoomAt(event), { passive: false });
    this.svg.addEventListener("pointermove", (event) => this.pan(event));
  }

  project(point) {
    return [0, 1].map((axis) => point.reduce((sum, value, row) => sum + value * this.matrix[row][axis], this.matrix[3][axis]));
  }

  line(points, className) {
    const pixels = points.map((point) => this.project(point).map((value) => value.toFixed(1)));
    return shape("polyline", { class: className, points: pixels.join(" ") });
  }

  look(centre, zoom) {
    this.zoom = Math.min(Math.max(zoom, 1), CLOSEST_ZOOM);
    const half = this.size.map((side) => side / this.zoom / 2);
    this.centre = centre.map((value, axis) => Math.min(Math.max(value, half[axis]), this.size[axis] - half[axis]));
    this.svg.setAttribute("viewBox", [this.centre[0] - half[0], this.centre[1] - half[1], 2 * half[0], 2 * half[1]].join(" "));
    this.drawPins();
  }

  showAll() {
    this.look([0, 0], 1);
  }

  frame(points) {
    if (!points.length) {
      this.showAll();
      return;
    }
    const pixels = points.map((point) => this.project(point));
    const low = [0, 1].map((axis) => pixels.reduce((least, pixel) => Math.min(least, pixel[axis]), Infinity));
    const high = [0, 1].map((axis) => pixels.reduce((most, pixel) => Math.max(most, pixel[axis]), -Infinity));
    const fits = this.size.map((side, axis) => (0.6 * side) / (high[axis] - low[axis] + 1));
    this.look([(low[0] + high[0]) / 2, (low[1] + high[1]) / 2], Math.min(FRAMING_ZOOM, ...fits));
  }

  // The size of a pixel of the screen, in those of the picture.
  get pixel() {
    return 1 / (this.svg.getScreenCTM()?.a || 1);
  }

  zoomAt(event) {
    event.preventDefault();
    const pointer = new DOMPoint(event.clientX, event.clientY).matrixTransform(this.svg.getScreenCTM().inverse());
    const zoom = Math.min(Math.max(this.zoom * Math.exp(-event.deltaY / 400), 1), CLOSEST_ZOOM);
    const share = this.zoom / zoom;
    this.look([pointer.x + (this.centre[0] - pointer.x) * share, pointer.y + (this.centre[1] - pointer.y) * share], zoom);
  }

  pan(event) {
    if (event.buttons === 1 && (event.movementX || event.movementY)) {
      this.look([this.centre[0] - event.movementX * this.pixel, this.centre[1] - event.movementY * this.pixel], this.zoom);
    }
  }

  // Draws the markers at a steady size on the screen.
  drawPins() {
    const unit = this.pixel;
    const pins = [];
    const [spawnX, spawnY] = this.project(this.level.spawn);
    pins.push(shape("circle", { class: "spawn", cx: spawnX, cy: spawnY, r: 5 * unit }));
    for (const row of this.level.pinned) {
      const marker = this.level.markers[row.marker];
      const [x, y] = this.project(row.position);
      const classes = `pin ${row.severity} ${row === chosenRow ? "chosen" : ""}`;
      const pin = shape("path", { class: classes, d: outlineOf(marker), transform: `translate(${x} ${y}) scale(${unit})` });
      pin.append(shape("title", {}));
      pin.firstChild.textContent = `${row.title}: ${row.reason}`;
      pin.addEventListener("click", () => choose(row));
      pins.push(pin);
    }
    for (const place of placesOf(chosenRow)) {
      const [x, y] = this.project(place);
      pins.push(shape("circle", { class: "halo", cx: x, cy: y, r: 12 * unit }));
    }
    this.pins.replaceChildren(...pins);
    this.pins.classList.toggle("dimmed", chosenRow !== null);
  }
}

function outlineOf(marker) {
  if (!marker) {
    return TRIANGLE;
  }
  if (marker.is_finish) {
    return SQUARE;
  }
  return marker.is_reached ? DOT : CROSS;
}

function placesOf(row) {
  return row?.places ?? (row?.position ? [row.position] : []);
}

// Returns the worst row of each marker, and each other finding that has a place, with the worst drawn last.
function rowsToPin(level) {
  const seen = new Set();
  const rows = [];
  for (const row of worstFirst(level.rows)) {
    const isPinned = row.marker === null ? row.position && isWrong(row) : !seen.has(row.marker);
    if (isPinned) {
      rows.push(row);
    }
    seen.add(row.marker);
  }
  return rows.reverse();
}

// The level

async function showLevel(level) {
  level.unpacked ??= await unpackRoutes(level);
  markCurrent(chosenRow, false);
  chosenRow = null;
  if (level !== shownLevel) {
    markCurrent(shownLevel, false);
    shownLevel = level;
    markCurrent(level, true);
    level.pinned ??= rowsToPin(level);
    fill("level-heading", element("h2", "", level.name), element("span", "faint", `${levelWords(level)}, ${level.seconds.toFixed(0)} s`));
    views = level.views ? Object.keys(VIEW_NAMES).map((name) => new View(level, name)) : [];
    fill("views", ...views.map((view) => view.figure));
    fill("legend", ...(level.views ? legend(level) : []));
    fill("about", ...aboutLevel(level));
    for (const view of views) {
      view.trails.append(...level.unpacked.map((route) => view.line(route.points, "other-route")));
    }
  }
  for (const view of views) {
    view.lines.replaceChildren();
    view.showAll();
  }
  fill("finding", element("p", "faint", "Choose a finding or a marker to see its route and its steps."));
}

function legend(level) {
  const items = [
    ["\u25cb", "#fff", "start"],
    ["\u25cf", "var(--fine)", REACHED],
    ["\u2716", "var(--failure)", `not ${REACHED}`],
    ["\u25a0", "var(--fine)", "finish"],
    ["\u25b2", "var(--remark)", "other finding"],
    ["\u25ac", "var(--covered)", "ground that was covered"],
    ["\u25ac", "var(--unreached)", "not covered"],
  ];
  if (level.rows.some((row) => row.group === "trap" || row.group === "soft-lock")) {
    items.push(["\u25ac", "var(--trap)", "trap"]);
  }
  const nodes = items.map(([sign, colour, words]) => {
    const swatch = element("b", "", sign);
    swatch.style.color = colour;
    return element("span", "", swatch, words);
  });
  return [...nodes, element("span", "", "Scroll to zoom, and drag to pan.")];
}

function aboutLevel(level) {
  const nodes = [element("h3", "", "How it was checked")];
  if (level.character) {
    nodes.push(element("p", "", level.character));
  }
  const honesty = `A marker that is ${REACHED} was got in play. One that is not may still be possible.`;
  const notes = [...(level.assumed ?? []), honesty];
  if (level.no_picture) {
    notes.push(`There is no picture: ${level.no_picture}`);
  }
  nodes.push(element("h3", "", "What was assumed"), element("ul", "", ...notes.map((note) => element("li", "", sentence(note)))));
  const pinned = new Set(level.pinned);
  const sections = [
    ["What is unsure", (row) => row.group === "unsure", true],
    ["Markers", (row) => row.marker !== null && pinned.has(row), false],
    ["What things are", (row) => row.group === "kind", true],
    ["Dismissed", (row) => row.marker === null && row.severity === "dismissed", true],
  ];
  for (const [heading, belongs, hasReason] of sections) {
    const rows = worstFirst(level.rows.filter(belongs));
    if (rows.length) {
      const list = longList(rows, (row) => rowButton(row, hasReason ? "" : placeText(row.position), hasReason));
      nodes.push(element("h3", "", heading), element("div", "things", list));
    }
  }
  return nodes;
}

// The chosen finding

async function choose(row) {
  await showLevel(row.level);
  chosenRow = row;
  markCurrent(row, true);
  const [number, ticks] = row.route ?? [];
  const route = row.level.unpacked[number];
  const points = route ? pointsBetween(route, 0, ticks) : [];
  const gap = row.nearest ? [row.nearest, row.position] : [];
  for (const view of views) {
    view.lines.replaceChildren(view.line(points, "casing"), view.line(points, "route"), view.line(gap, "casing"), view.line(gap, "miss"));
    view.frame([...points, ...gap, ...placesOf(row)]);
  }
  document.getElementById("finding").className = row.severity;
  fill("finding", ...aboutFinding(row), ...(route ? stepsOf(row, route, ticks) : []));
}

function aboutFinding(row) {
  const heading = headings.get(row.group) + (row.severity === "dismissed" ? ", dismissed" : "");
  const nodes = [element("h3", "", heading), element("h2", "", row.title)];
  const where = [row.level.markers[row.marker]?.source, row.position && `at ${placeText(row.position)}`];
  nodes.push(element("p", "faint", where.filter(Boolean).join(", ")));
  nodes.push(element("p", "", row.group === "error" || row.group === "script error" ? row.reason : sentence(row.reason)));
  if (row.rule) {
    nodes.push(element("h3", "", "A rule in the game file settles it"), element("code", "", row.rule));
  }
  if (row.command) {
    const code = element("code", "", ...row.command.split(/( )/).map((word) => (word === " " ? word : element("span", "", word))));
    const copy = button("", () => {
      getSelection().selectAllChildren(code);
      navigator.clipboard?.writeText(row.command).catch(() => {});
    }, "Copy");
    nodes.push(element("h3", "", "Open it in the sandbox"), element("div", "command", code, copy));
  }
  return nodes;
}

function stepsOf(row, route, ticks) {
  const steps = route.steps.filter(([, tick]) => tick < ticks);
  if (steps.length === 0) {
    return [];
  }
  const list = longList([...steps.keys()], (index) => {
    const [action, tick, timingWindow] = steps[index];
    const points = pointsBetween(route, tick, steps[index + 1]?.[1] ?? ticks);
    const node = button("row", () => showStep(points), element("span", "sign", `${(tick / route.rate).toFixed(1)} s`));
    node.append(element("span", "", action === "wait" ? action : `${action} to ${placeText(points.at(-1))}`));
    node.append(element("span", "aside faint", timingWindow === null ? "" : `window ${timingWindow.toFixed(2)} s`));
    return node;
  });
  const isMiss = row.level.markers[row.marker]?.is_reached === false;
  const missName = data.command === "verify" ? "Its old proof, as it plays now" : "The nearest miss";
  const heading = `${isMiss ? missName : "Its route"}: ${(ticks / route.rate).toFixed(1)} s`;
  return [element("h3", "", heading), element("div", "steps", list)];
}

function showStep(points) {
  for (const view of views) {
    view.lines.querySelector(".step")?.remove();
    view.lines.append(view.line(points, "step"));
    view.frame(points);
  }
}

// The whole page

function showHeader() {
  const failing = data.levels.filter((level) => level.fails).length;
  const markers = data.levels.flatMap((level) => level.markers);
  document.title = `${data.title} - Ledgelab`;
  fill("title", data.title);
  document.getElementById("verdict").classList.add(failing ? "failure" : "fine");
  if (data.levels.length === 1) {
    fill("verdict", failing ? "Fails" : "Passes");
  } else {
    fill("verdict", failing ? `${failing} of ${counted(data.levels.length, "level")} failed` : `All ${data.levels.length} levels passed`);
  }
  fill("totals", `${tally(markers)} markers ${REACHED}`);
  fill("maker", `ledgelab ${data.command}, version ${data.version}`);
}

function showWhatIsWrong(rows) {
  const groups = new Map();
  for (const row of rows) {
    const key = `${row.severity} ${row.group}`;
    groups.set(key, groups.get(key) ?? []);
    groups.get(key).push(row);
  }
  const levelName = (row) => (data.levels.length > 1 && row.group !== "error" ? row.level.name.split("/").at(-1) : "");
  const nodes = [...groups.values()].flatMap((group) => [
    element("h3", "", `${headings.get(group[0].group)} (${group.length})`),
    longList(group, (row) => rowButton(row, levelName(row), true)),
  ]);
  fill("wrong", ...(rows.length ? nodes : [element("p", "all-clear", "Nothing is wrong.")]));
}

function showLevels() {
  const levels = data.levels.toSorted((a, b) => b.fails - a.fails);
  const buttons = levels.map((level) => {
    const findings = level.rows.filter(isWrong).length;
    const aside = findings ? counted(findings, "finding") : "";
    return listButton(level, level.fails ? "failure" : "fine", level.name, aside, levelWords(level), () => showLevel(level));
  });
  const notes = data.notes.map((note) => element("p", "note faint", note));
  fill("levels", element("h3", "", `Levels (${levels.length})`), ...buttons, ...notes);
}

for (const level of data.levels) {
  for (const row of level.rows) {
    row.level = level;
  }
}
const wrongRows = worstFirst(data.levels.flatMap((level) => level.rows.filter(isWrong)));
showHeader();
showWhatIsWrong(wrongRows);
showLevels();
addEventListener("resize", () => views.forEach((view) => view.drawPins()));
if (wrongRows.length) {
  choose(wrongRows[0]);
} else {
  showLevel(data.levels[0]);
}
