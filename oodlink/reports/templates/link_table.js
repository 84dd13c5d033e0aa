// Rows are made a batch at a time, which keeps a long list quick to open and to search.
const BATCH = 25;
const [search, inReasons, count, more] =
  ["search", "in-reasons", "count", "more"].map(id => document.getElementById(id));
const body = document.getElementById("table").tBodies[0];
let matches = [];

function folded(text) {
  return text.normalize("NFD").replace(/[\u0300-\u036f]/g, "").toLowerCase();
}

links.forEach((link, place) => {
  link.row = place + 1;
  link.names = folded([...link.ends.map(node => nodes[node][0]), link.arrow?.[0] ?? ""].join("\n"));
{% if has_names %}
  link.names += folded(link.ends.map(node => `\n${nodes[node][2] ?? ""}`).join(""));
{% endif %}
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
  const words = folded(search.value).split(/\s+/), field = inReasons.checked ? "everything" : "names";
  matches = links.filter(link => words.every(word => link[field].includes(word)));
  body.replaceChildren();
  showUpTo(BATCH);
}

search.oninput = inReasons.onchange = filter;
more.onclick = () => {
  const shown = body.rows.length;
  showUpTo(2 * shown);
  // The button may now be gone, and the keyboard should go on from the first new row.
  body.rows[shown].tabIndex = -1;
  body.rows[shown].focus();
};
filter();
