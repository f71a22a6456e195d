// Searches PICTURES and shows one sheet of cards at a time. Text enters the page only as text nodes.
"use strict";

const CARDS_ON_A_SHEET = 60;
const SVG = "http://www.w3.org/2000/svg";
const KINDS = {
  all: () => true,
  words: (picture) => picture.quads !== "",
  empty: (picture) => picture.quads === "" && picture.problem === null,
  problems: (picture) => picture.problem !== null,
};
const byId = (id) => document.getElementById(id);
const folded = (text) => text.normalize("NFKD").replace(/[\u0300-\u036f]/g, "").toLowerCase();

let terms = [];
let found = [];
let sheet = 1;

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  for (const child of children) node.append(child);
  return node;
}
const html = (tag, attributes, children = []) => filled(document.createElement(tag), attributes, children);
const svg = (tag, attributes, children = []) => filled(document.createElementNS(SVG, tag), attributes, children);
const isHit = (word) => terms.some((term) => folded(word).includes(term));

function drawing(picture) {
  const [width, height] = picture.size;
  const quads = picture.quads.split(";");
  const outlines = picture.lines.flat().map((word, index) =>
    svg("polygon", { points: quads[index], class: isHit(word) ? "hit" : "" }, [svg("title", {}, [word])]));
  const photo = picture.preview ? [svg("image", { href: picture.preview, width, height, preserveAspectRatio: "none" })] : [];
  const shape = height > 2 * width ? "tall" : "";
  return svg("svg", { viewBox: `0 0 ${width} ${height}`, class: shape }, [...photo, ...outlines]);
}

function textLine(words) {
  const parts = words.flatMap((word) => [" ", isHit(word) ? html("mark", {}, [word]) : word]);
  return html("p", {}, parts.slice(1));
}

function figure(picture) {
  const caption = html("figcaption", {}, [
    html("p", { class: "path" }, [picture.path]),
    html("p", { class: "problem" }, [picture.problem ?? ""]),
    html("div", { class: "text" }, picture.lines.filter((words) => words.some(Boolean)).map(textLine)),
  ]);
  return html("figure", {}, picture.size[0] ? [drawing(picture), caption] : [caption]);
}

function card(picture) {
  const open = () => {
    byId("viewed").replaceChildren(figure(picture));
    byId("viewer").showModal();
  };
  const node = filled(figure(picture), { tabindex: 0 }, []);
  node.onclick = () => getSelection().type !== "Range" && open(); // selecting text is not a click
  node.onkeydown = (event) => {
    if (event.key !== "Enter") return;
    event.preventDefault(); // or the same key would press Close
    open();
  };
  return node;
}

function showSheet(wanted) {
  const sheets = Math.max(1, Math.ceil(found.length / CARDS_ON_A_SHEET));
  sheet = Math.min(Math.max(Math.floor(wanted) || 1, 1), sheets);
  byId("cards").replaceChildren(...found.slice((sheet - 1) * CARDS_ON_A_SHEET, sheet * CARDS_ON_A_SHEET).map(card));
  byId("count").textContent = `${found.length.toLocaleString("en")} of ${PICTURES.length.toLocaleString("en")} pictures`;
  byId("sheet").value = sheet;
  byId("sheets").textContent = sheets;
  byId("previous").disabled = sheet === 1;
  byId("next").disabled = sheet === sheets;
  scrollTo(0, 0);
}

function hasTerm(picture, term) {
  picture.searched ??= folded(`${picture.path} ${picture.lines.map((words) => words.join(" ")).join(" ")}`);
  return picture.searched.includes(term);
}

function search() {
  terms = folded(byId("search").value).split(/\s+/).filter(Boolean);
  found = PICTURES.filter(KINDS[byId("kind").value]).filter((picture) => terms.every((term) => hasTerm(picture, term)));
  showSheet(1);
}

byId("search").oninput = byId("kind").onchange = search;
byId("sheet").onchange = () => showSheet(byId("sheet").valueAsNumber);
byId("previous").onclick = () => showSheet(sheet - 1);
byId("next").onclick = () => showSheet(sheet + 1);
search();
