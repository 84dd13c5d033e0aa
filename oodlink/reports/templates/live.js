const STEP_OF_LINKS = 10, TYPING_PAUSE = 150;
const page = Object.fromEntries([...document.querySelectorAll("[id]")].map(part => [part.id, part]));
// Answers can overtake each other, and only that to the latest question is shown.
let latest = 0, typing, shown = STEP_OF_LINKS;

function add(parent, tag, text = "") {
  return parent.appendChild(Object.assign(document.createElement(tag), { textContent: text }));
}

function counted(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

async function ask(path, query = {}) {
  const headers = sessionStorage.token ? { Authorization: `Bearer ${sessionStorage.token}` } : {};
  const answer = await fetch(`${path}?${new URLSearchParams(query)}`, { headers })
    .catch(() => { throw new Error("The server does not answer."); });
  const content = await answer.json();
  if (!answer.ok) throw new Error(answer.status === 401 ? "Give the server's token first." : content.error);
  return content;
}

async function whenLatest(question, show) {
  const own = ++latest;
  try {
    const content = await question;
    if (own === latest) show(content);
  } catch (error) {
    if (own === latest) page.status.textContent = error.message;
  }
}

async function describeServer() {
  const health = await ask("health"), isLocked = !health.model;
  page.login.hidden = !isLocked;
  page.finder.hidden = isLocked;
  page.status.textContent = isLocked && sessionStorage.token ? "That token was refused." : "";
  if (isLocked) return;
  const what = health.horizon ? `forecasts the next ${health.horizon}` : "finds missing links";
  page.about.textContent =
    `${counted(health.nodes, "node")} and ${counted(health.links, "link")}. The model ${health.model} ${what}.`;
  page.problems.hidden = !health.problems.length;
  page.problems.textContent = health.problems.join(" ");
  showLinks();
}

function findNodes(choosesFirst) {
  clearTimeout(typing);
  const q = page.search.value.trim();
  if (!q) return page.matches.replaceChildren();
  whenLatest(ask("v1/nodes", { q }), content => {
    page.matches.replaceChildren();
    page.status.textContent = content.nodes.length ? "" : `No node has “${q}” in its name or id.`;
    if (choosesFirst && content.nodes.length) return choose(content.nodes[0]);
    for (const { id, name, links, side } of content.nodes) {
      const button = add(add(page.matches, "li"), "button", name === id ? id : `${name} (${id})`);
      add(button, "span", ` · ${counted(links, "link")}${side ? ` · side ${side}` : ""}`).className = "quiet";
      button.onclick = () => choose({ id, side });
    }
  });
}

// The address holds the node, so that Back and a bookmark work.
function choose({ id, side }) {
  history.pushState(null, "", `#${new URLSearchParams({ node: id, ...(side && { side }) })}`);
  shown = STEP_OF_LINKS;
  showLinks();
}

function showLinks() {
  const asked = Object.fromEntries(new URLSearchParams(location.hash.slice(1))), { node } = asked;
  page.matches.replaceChildren();
  page.links.replaceChildren();
  page.chosen.hidden = page.more.hidden = true;
  if (!node) return;
  page.status.textContent = "Searching…";
  whenLatest(ask("page/links", { ...asked, k: shown }), content => {
    ({ nodes, showsDegrees } = content);
    const ids = [node, `${node} (side ${asked.side ?? 1})`];
    const own = Object.values(nodes).find(([name, , id]) => ids.includes(id ?? name));
    Object.assign(page.chosen, { hidden: false, textContent: `The likeliest links of ${own?.[0] ?? node}` });
    page.status.textContent = content.links.length ? "Open a link for its evidence." : "It has no further link to list.";
    page.more.hidden = content.links.length < shown;
    content.links.forEach(addLink);
  });
}

function addLink(link) {
  const details = add(add(page.links, "li"), "details"), summary = add(details, "summary");
  const [relation, way] = link.arrow ?? ["", 0], [source, target] = link.ends.map(node => nodes[node][0]);
  add(summary, "strong", link.stated);
  add(summary, "bdi", source);
  summary.append(relation ? ` –${relation}${way ? "→" : "–"} ` : way ? " → " : " – ");
  add(summary, "bdi", target);
  add(details, "p", link.reason);
  drawEvidence(details, link);
}

page.search.oninput = () => {
  clearTimeout(typing);
  typing = setTimeout(findNodes, TYPING_PAUSE);
};
page.finder.onsubmit = event => { event.preventDefault(); findNodes(true); };
page.login.onsubmit = event => {
  event.preventDefault();
  sessionStorage.token = page.token.value.trim();
  start();
};
page.more.onclick = () => { shown += STEP_OF_LINKS; showLinks(); };
onpopstate = showLinks;

function start() {
  describeServer().catch(error => { page.status.textContent = error.message; });
}

start();
