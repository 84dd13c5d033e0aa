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
{% if has_names %}
  if (nodes[node][2]) group.firstChild.append(` (${nodes[node][2]})`);
{% endif %}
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

// A line with a head at the end that it points to. Returns the label with its relation.
function drawArrow(parent, [relation, way], from, to, label, width) {
  const group = shape(parent, "g"), [tail, tip] = way < 0 ? [to, from] : [from, to];
  shape(group, "title", {}, relation);
  shape(group, "path", { d: `M${from}L${to}` });
  const angle = Math.atan2(tip[1] - tail[1], tip[0] - tail[0]) * 180 / Math.PI;
  if (way) shape(group, "polygon", { points: "0,0 -8,-3.5 -8,3.5", transform: `translate(${tip}) rotate(${angle})` });
  return shape(group, "text", { x: label[0], y: label[1], class: "relation" }, fitted(relation, width));
}

// The rule's path rises from the source, runs across, and comes down to the target.
function drawRule(svg, rule) {
  if (!rule) return 0;
  const group = shape(svg, "g", { class: "rule" }), { inner, arrows } = rule;
  const x = (WIDTH - END_WIDTH) / 2, y = -46, rim = x - END_WIDTH / 2, isLong = inner.length === 2;
  if (!inner.length) {
    drawArrow(group, arrows[0], [-rim - 4, -9], [rim + 4, -9], [0, -18], 180);
    return 28;
  }
  [-1, 1].forEach((side, end) => {
    const foot = [side * x, -10], top = isLong ? [side * x, y + 8] : [side * 56, y];
    const label = isLong ? [side * (x - 7), -24] : [side * (x - 42), -19];
    const points = end ? [top, foot] : [foot, top];
    drawArrow(group, arrows.at(-end), ...points, label, isLong ? 124 : 92).style.textAnchor = end ? "end" : "start";
  });
  if (isLong) drawArrow(group, arrows[1], [-rim, y], [rim, y], [0, y - 9], 180);
  inner.forEach((node, step) => drawNode(group, node, isLong ? (step ? x : -x) : 0, y, isLong ? END_WIDTH - 2 : 112));
  return isLong ? 63 : 56;
}

function drawEvidence(cell, link) {
  const label = link.ends.map(node => nodes[node][0]).join(" and ");
  const svg = shape(cell, "svg", { class: "evidence", role: "img", "aria-label": `The evidence for ${label}` });
  const above = Math.max(
    drawWitnesses(svg, "alike", link.alike, -1), drawWitnesses(svg, "paths", link.paths, -1),
    drawEvents(svg, link.events), drawRule(svg, link.rule), 12);
  const below = drawWitnesses(svg, "shared", link.shared, 1);
  const reach = (WIDTH - END_WIDTH) / 2;
  shape(svg, "path", { class: "predicted", d: `M${-reach} 0H${reach}` });
  if (link.arrow) {
    const [relation, way] = link.arrow, tip = reach - END_WIDTH / 2;
    if (way) shape(svg, "polygon", { class: "predicted", points: `${tip + 1},0 ${tip - 9},-4.5 ${tip - 9},4.5` });
    shape(svg, "text", { y: 11, class: "relation predicted" }, fitted(relation, 180));
  }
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
