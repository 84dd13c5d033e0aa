// A link's two ends face each other. Look-alikes and paths lie above it, shared neighbours below.
const WIDTH = 360, END_WIDTH = 84, STEP = 19, PILL_HEIGHT = 15;
const ruler = document.createElement("canvas").getContext("2d");
ruler.font = "11px system-ui, sans-serif";

function shape(parent, tag, attributes = {}, text = "") {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.textContent = text;
  return parent.appendChild(element);
}

// Cuts in the middle, since names often differ only at the end.
function fitted(name, width) {
  const letters = [...name];
  for (let kept = Math.min(letters.length, 40); ruler.measureText(name).width > width; kept--) {
    const tail = Math.floor(kept / 3);
    name = [...letters.slice(0, kept - tail), "…", ...letters.slice(letters.length - tail)].join("");
  }
  return name;
}

function drawNode(parent, node, x, y, width, height = PILL_HEIGHT) {
  const [name] = nodes[node], group = shape(parent, "g");
  shape(group, "title", {}, name);
  shape(group, "rect", { x: x - width / 2, y: y - height / 2, width, height, rx: height / 2 });
  shape(group, "text", { x, y }, fitted(name, width - 10));
}

// Stacks the rows away from the link, up for direction -1. Returns how far they reach.
function drawWitnesses(svg, kind, witnesses, direction) {
  if (!witnesses) return 0;
  const { count, rows, like } = witnesses, group = shape(svg, "g", { class: kind });
  rows.forEach((inner, place) => {
    const y = direction * STEP * (place + 1);
    const width = inner.length > 1 ? 76 : 112, offset = inner.length > 1 ? 44 : 0;
    [-1, 1].forEach((side, end) => {
      const from = side * (WIDTH / 2 - 0.7 * END_WIDTH), to = side * (offset + width / 2);
      const d = `M${from} 0C${from} ${y} ${(from + to) / 2} ${y} ${to} ${y}`;
      shape(group, "path", end === like ? { d, class: "likeness" } : { d });
    });
    if (offset) shape(group, "path", { d: `M${-offset} ${y}H${offset}` });
    inner.forEach((node, step) => drawNode(group, node, step ? offset : -offset, y, width));
  });
  const more = count - rows.length, reach = STEP * rows.length + 12;
  if (!more) return reach;
  const note = `and ${more.toLocaleString("en")} more`;
  shape(group, "text", { y: direction * (reach + 6), class: "aside" }, note);
  return reach + 13;
}

// A bar for each horizon, the latest on the right. Returns how far they reach.
function drawEvents(svg, counts) {
  if (!counts) return 0;
  const most = Math.max(...counts, 1), start = -5.5 * (counts.length - 1), group = shape(svg, "g");
  shape(group, "title", {}, `Events in each horizon, the latest last: ${counts.join(", ")}`);
  shape(group, "path", { d: `M${start - 5} -7H${5 - start}` });
  const bars = counts.map((count, k) => `M${start + 11 * k} -7v${count && -2 - 22 * count / most}`);
  shape(group, "path", { class: "events", d: bars.join("") });
  return 33;
}

function drawEvidence(cell, link) {
  const label = link.ends.map(node => nodes[node][0]).join(" and ");
  const svg = shape(cell, "svg", { class: "evidence", role: "img", "aria-label": `The evidence for ${label}` });
  const above = Math.max(
    drawWitnesses(svg, "alike", link.alike, -1), drawWitnesses(svg, "paths", link.paths, -1),
    drawEvents(svg, link.events), 12);
  const below = drawWitnesses(svg, "shared", link.shared, 1);
  const reach = (WIDTH - END_WIDTH) / 2;
  shape(svg, "path", { class: "predicted", d: `M${-reach} 0H${reach}` });
  link.ends.forEach((node, end) => {
    const x = end ? reach : -reach, degree = nodes[node][1];
    drawNode(shape(svg, "g", { class: "end" }), node, x, 0, END_WIDTH - 2, 20);
    if (!showsDegrees) return;
    // Towards the edge, clear of the lines that leave the node.
    const text = `${degree.toLocaleString("en")} link${degree === 1 ? "" : "s"}`;
    const place = { x: (end ? 1 : -1) * (WIDTH / 2 - 2), y: 19, class: "aside" };
    shape(svg, "text", place, text).style.textAnchor = end ? "end" : "start";
  });
  const height = above + Math.max(below, showsDegrees ? 26 : 12);
  svg.setAttribute("viewBox", `${-WIDTH / 2} ${-above} ${WIDTH} ${height}`);
}
