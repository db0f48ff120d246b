// Sorts and filters the tables, and draws the charts, mistakes and timelines.
// Names are the user's text, so they only ever enter the page as text nodes.
const data = JSON.parse(document.getElementById("report-data").textContent);
const FRAMES_A_SECOND = 100;
const control = (role, within = document) => within.querySelector(`[data-role=${role}]`);

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// Tables

const nameIn = (cell) => (cell.querySelector("b") ?? cell).textContent;
const alphabet = new Intl.Collator("en", { numeric: true });

function sortBy(heading) {
  const numeric = heading.classList.contains("number");
  const descending = heading.ariaSort ? heading.ariaSort === "ascending" : numeric;
  for (const other of heading.parentNode.cells) other.ariaSort = null;
  heading.ariaSort = descending ? "descending" : "ascending";
  const body = heading.closest("table").tBodies[0];
  const sign = descending ? -1 : 1;
  const rows = [...body.rows].sort((one, other) => {
    const [a, b] = [one, other].map((row) => row.cells[heading.cellIndex]);
    if (!numeric) return sign * alphabet.compare(nameIn(a), nameIn(b));
    const [x, y] = [a.dataset.order, b.dataset.order];
    return x === "" || y === "" ? (x === "") - (y === "") : sign * (x - y); // dashes go last either way
  });
  body.append(...rows);
}

function filter(article) {
  const words = article.querySelector("input").value.toLowerCase().split(/\s+/);
  const chosen = control("choose", article)?.value;
  for (const row of article.querySelector("tbody").rows) {
    const text = [...row.cells].map((cell) => cell.textContent).join(" ").toLowerCase();
    row.hidden = (chosen && nameIn(row.cells[0]) !== chosen) || !words.every((word) => text.includes(word));
  }
}

for (const button of document.querySelectorAll("th button")) button.onclick = () => sortBy(button.parentNode);
for (const input of document.querySelectorAll("article input")) {
  const article = input.closest("article");
  article.oninput = article.onchange = () => filter(article);
  filter(article);
}

// Timelines

const songs = new Map(data.songs.map((song) => [song.number, song]));

function clock(seconds) {
  const tenths = Math.round(10 * seconds);
  return `${Math.floor(tenths / 600)}:${((tenths % 600) / 10).toFixed(1).padStart(4, "0")}`;
}

// Each bar is [class, start, end], along a strip from `first` to `last`.
function strip(first, last, bars) {
  const heights = { missed: [0.45, 0.55], false: [0, 0.55] }; // so that they differ by more than colour
  const shape = (tag, attributes) => {
    const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
    for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
    return made;
  };
  const svg = shape("svg", { viewBox: `${first} 0 ${last - first} 1`, preserveAspectRatio: "none" });
  for (const [kind, start, end] of bars) {
    const [y, height] = heights[kind] ?? [0, 1];
    svg.append(shape("rect", { class: kind, x: start, width: end - start, y, height }));
  }
  return svg;
}

// Both are the lengths of gaps and vocals in turn.
function compare(truth, found) {
  const edges = (steps, side) => {
    let time = 0;
    return steps.map((step) => [(time += step), side]);
  };
  const vocal = [false, false];
  const bars = [];
  let start = 0;
  for (const [time, side] of [...edges(truth, 0), ...edges(found, 1)].sort((a, b) => a[0] - b[0])) {
    const kind = vocal[0] ? (vocal[1] ? "right" : "missed") : vocal[1] && "false";
    if (kind && time > start) bars.push([kind, start, time]);
    vocal[side] = !vocal[side];
    start = time;
  }
  return bars;
}

// A `mistake` of the `method` is outlined, in its lane and in the truth's.
function showSong(number, method, mistake) {
  const song = songs.get(number);
  control("song").value = number;
  const spot = mistake ? [["spot", mistake.start_s * FRAMES_A_SECOND, mistake.end_s * FRAMES_A_SECOND]] : [];
  const lane = (name, found, current) => [
    element("span", { className: current ? "current" : "" }, name),
    strip(0, song.frames, [...compare(song.truth, found), ...(current ? spot : [])]),
  ];
  const times = [0, 0.25, 0.5, 0.75, 1].map((share) => clock((share * song.frames) / FRAMES_A_SECOND));
  const names = Object.keys(song.found).sort((a, b) => (b === method) - (a === method));
  document.querySelector(".lanes").replaceChildren(
    element("span"),
    element("span", { className: "axis" }, ...times.map((time) => element("span", {}, time))),
    ...lane("truth", song.truth, true),
    ...names.flatMap((name) => lane(name, song.found[name], name === method)),
  );
}

control("song").append(...data.songs.map((song) => new Option(song.name, song.number)));
control("song").onchange = (event) => showSong(Number(event.target.value));
showSong(data.songs[0].number);

// Mistakes

function card(method, mistake) {
  const { picture, sound } = data.excerpts[mistake.excerpt];
  const [truth, answer] = mistake.vocal ? ["vocal", "no vocal"] : ["no vocal", "vocal"];
  const place = `${songs.get(mistake.song).name}, ${clock(mistake.start_s)} to ${clock(mistake.end_s)}`;
  return element(
    "figure",
    {},
    element("img", { src: picture, alt: "Spectrogram of the excerpt" }),
    strip(...mistake.heard_s, [[mistake.vocal ? "missed" : "false", mistake.start_s, mistake.end_s]]),
    element("audio", { controls: true, src: sound }),
    element(
      "figcaption",
      {},
      element("b", {}, `Truth: ${truth}. Prediction: ${answer}.`),
      ` Probability of vocal ${mistake.probability.toFixed(2)}, threshold ${mistake.threshold.toFixed(2)}. `,
      element("a", { href: "#songs", onclick: () => showSong(mistake.song, method, mistake) }, place),
    ),
  );
}

function showMistakes() {
  const method = control("mistakes").value;
  for (const cards of document.querySelectorAll(".cards")) {
    const made = data.mistakes[cards.dataset.task][method].map((mistake) => card(method, mistake));
    const none = `This trial gets every test ${cards.dataset.task} right.`;
    cards.replaceChildren(...(made.length ? made : [none]));
  }
}

control("mistakes").onchange = showMistakes;
showMistakes();
document.addEventListener(
  "play",
  (event) => document.querySelectorAll("audio").forEach((other) => other === event.target || other.pause()),
  true,
);

// Charts

// With `ast`, Vega interprets its expressions; the page's security policy forbids compiling them.
const EMBEDDING = { mode: "vega-lite", renderer: "svg", actions: false, defaultStyle: false, ast: true };
const dark = matchMedia("(prefers-color-scheme: dark)");
const drawn = new Map();

async function draw(place) {
  const { spec, width, gutter, least } = data.charts[place.dataset.chart];
  const room = place.clientWidth - 12;
  const columns = Math.max(1, Math.min(spec.concat.length, Math.floor(room / (width + gutter))));
  const fitted = Math.max(least, Math.min(Math.floor(room / columns) - gutter, 1.7 * width));
  const theme = dark.matches ? "dark" : "light";
  const config = data.themes[theme];
  config.legend.columns = room < 600 ? 2 : 5;
  drawn.get(place)?.finalize();
  const result = await vegaEmbed(
    place,
    { ...spec, columns, concat: spec.concat.map((panel) => ({ ...panel, width: fitted })) },
    { ...EMBEDDING, config, tooltip: { theme } },
  );
  drawn.set(place, result);
  const chooser = control("highlight", place.parentNode);
  if (chooser) {
    chooser.onchange = () => result.view.signal("chosen", chooser.value).runAsync();
    await chooser.onchange();
  }
}

let drawing = Promise.resolve();
let drawnFor;
function drawAll() {
  drawing = drawing.then(async () => {
    const wanted = `${document.body.clientWidth} ${dark.matches}`;
    if (wanted === drawnFor) return;
    drawnFor = wanted;
    for (const place of document.querySelectorAll(".chart")) await draw(place).catch(console.error);
    document.body.dataset.drawn = wanted;
  });
}

addEventListener("resize", drawAll);
dark.addEventListener("change", drawAll);
drawAll();
