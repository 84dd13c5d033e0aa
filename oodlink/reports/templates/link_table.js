// Rows are made a batch at a time, which keeps a long list quick to open and to search.
const BATCH = 25;
const [search, inReasons, count, more, start, nothing] =
  ["search", "in-reasons", "count", "more", "start", "nothing"].map(id => document.getElementById(id));
const body = document.getElementById("table").tBodies[0];
let matches = [];

function folded(text) {
  return text.normalize("NFD").replace(/[\u0300-\u036f]/g, "").toLowerCase();
}

links.forEach((link, place) => {
  link.row = place + 1;
  // A node has a name, a degree, and an id if that differs from its name.
  const names = link.ends.flatMap(node => [nodes[node][0], nodes[node][2] ?? ""]);
  link.wholeNames = [...names, link.arrow?.[0] ?? ""].filter(Boolean).map(folded);
  link.names = link.wholeNames.join("\n");
  link.everything = `${link.names}\n${folded(link.reason)}`;
});

function addRow(link) {
  const row = body.insertRow(), heading = row.appendChild(document.createElement("th"));
  Object.assign(heading, { scope: "row", textContent: link.row.toLocaleString("en") });
  for (const node of link.ends) {
    Object.assign(row.insertCell(), { className: "name", textContent: nodes[node][0] });
{% if has_names %}
    const id = Object.assign(document.createElement("div"), { className: "id", textContent: nodes[node][2] ?? "" });
    row.lastChild.append(id);
{% endif %}
  }
  if (link.arrow?.[0]) {
    Object.assign(row.insertCell(2), { className: "relation", textContent: link.arrow[0] });
  }
  const probability = row.insertCell(), bar = document.createElement("div");
  bar.className = "bar";
  bar.style.setProperty("--share", `${100 * link.probability}%`);
  probability.append(link.stated, bar);
  Object.assign(row.insertCell(), { className: "reason", textContent: link.reason });
  drawEvidence(row.insertCell(), link);
}

function showUpTo(rows) {
  matches.slice(body.rows.length, rows).forEach(addRow);
  const [shown, found, all] = [body.rows, matches, links].map(list => list.length.toLocaleString("en"));
  more.hidden = body.rows.length === matches.length;
  count.textContent = matches.length === links.length ? `${shown} of ${all} shown`
    : `Found ${found} of ${all}` + (more.hidden ? "" : `; ${shown} shown`);
}

function filter() {
  const query = folded(search.value).trim(), words = query.split(/\s+/);
  const field = inReasons.checked ? "everything" : "names";
  const exactness = link => [query, ...words].filter(word => link.wholeNames.includes(word)).length;
  // The sort is stable, so rows that match alike stay in the order of their probabilities.
  matches = links.filter(link => words.every(word => link[field].includes(word)))
    .sort((first, second) => exactness(second) - exactness(first));
  body.replaceChildren();
  showUpTo(BATCH);
  explainAbsence(query, words);
}

const knownHashes = nameHashes === null ? null
  : new Uint32Array(Uint8Array.from(atob(nameHashes), byte => byte.charCodeAt(0)).buffer);

function isNode(name) {
  let crc = ~0;
  for (const byte of new TextEncoder().encode(name)) {
    crc ^= byte;
    for (let bit = 0; bit < 8; bit++) crc = (crc >>> 1) ^ (crc & 1 ? 0xedb88320 : 0);
  }
  return knownHashes?.includes(~crc >>> 0);
}

// Node 7 may have no row although 174 has one, and that needs saying too.
function explainAbsence(query, words) {
  const hasNoRow = isNode(query) && !links.some(link => link.wholeNames.includes(query));
  const reason = hasNoRow ? "no-rows" : matches.length ? null : !knownHashes ? "unknown"
    : words.every(isNode) ? "no-pair" : "no-node";
  nothing.hidden = !reason;
  for (const part of nothing.children) {
    part.hidden = part.id === "advice" ? reason === "no-node" : part.id !== reason;
  }
}

search.oninput = inReasons.onchange = () => {
  const wasScrolledPast = start.getBoundingClientRect().top < 0;
  filter();
  if (wasScrolledPast) start.scrollIntoView();
};
let shownOnScreen = BATCH;
window.onbeforeprint = () => {
  shownOnScreen = body.rows.length;
  showUpTo(matches.length);
};
window.onafterprint = () => {
  body.replaceChildren();
  showUpTo(shownOnScreen);
};
more.onclick = () => {
  const shown = body.rows.length;
  showUpTo(2 * shown);
  // The button may now be gone, and the keyboard should go on from the first new row.
  body.rows[shown].tabIndex = -1;
  body.rows[shown].focus();
};
filter();
